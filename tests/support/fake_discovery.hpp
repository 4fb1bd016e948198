#pragma once

#include "support/fake_http.hpp"
#include "support/fake_store.hpp"

namespace keelson::test::fake {

// Answers /version, /api, /apis and each group version. Without `aggregated`, as servers before 1.27 do.
cluster::Response answer_discovery(const Call& call, const Store& store, bool aggregated);

// Whether an APIService that is not available stands for the group.
bool is_api_down(const Store& store, std::string_view group);

}  // namespace keelson::test::fake
