#pragma once

#include <map>
#include <memory>

#include "operator/jq/jq.hpp"

struct jq_state;

namespace keelson::modules {

// libjq, in this process. A program can make it abort, leak or never return: see jq/subprocess.hpp.
class JqInterpreter final : public Jq {
 public:
  Result<std::string, JqError> run(const std::string& program, std::string_view input) override;

 private:
  std::map<std::string, std::shared_ptr<jq_state>> compiled_;  // Compiling costs as much as 1,000 runs.
};

}  // namespace keelson::modules
