#pragma once

#include <string>
#include <string_view>

#include "base/errors.hpp"

namespace keelson::modules {

struct JqError {
  std::string what;    // Completes "the filter ...", and quotes nothing of the input.
  std::string detail;  // jq's own words, which may.
};

// Runs users' jq programs.
class Jq {
 public:
  virtual ~Jq() = default;

  // Takes and gives JSON on one line, with sorted keys. No output is null, and several make a list.
  virtual Result<std::string, JqError> run(const std::string& program, std::string_view input) = 0;

  // An empty input only has the program compiled.
  Result<void, JqError> check(const std::string& program) { return without_value(run(program, "")); }
};

}  // namespace keelson::modules
