#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "support/fake_http.hpp"
#include "support/fake_store.hpp"

namespace keelson::test::fake {

// Answers /version, /api, /apis and each group version. Without `aggregated`, as servers before 1.27 do.
class Discovery {
 public:
  explicit Discovery(const Store& store) : store_(store) {}

  cluster::Response answer(const Call& call, bool aggregated);

 private:
  const Store& store_;
  // They hold for as long as the resources and the APIServices are these.
  std::map<std::pair<std::string, bool>, cluster::Response> answers_;
  std::vector<Resource> resources_;
  std::vector<Stored> api_services_;
};

// Whether an APIService that is not available stands for the group.
bool is_api_down(const Store& store, std::string_view group);

}  // namespace keelson::test::fake
