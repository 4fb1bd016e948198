#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "ownership/added_fields.hpp"

// What an act loses for good, in words that follow "loses"; empty if it is nothing. All pure, and no value is
// ever named.
namespace keelson::safety {

// `is_recorded` says that the manifest which `manager` applied stays in the app's record.
std::string loss_by_deleting(const Json& live, std::string_view manager, bool is_recorded);

// The keys of a Secret or ConfigMap whose values `manager` did not set, and a write would change or drop.
std::string loss_by_writing(const Json& before, const Json& after, std::string_view manager);

// Those of its keys that are among these fields. Metadata is enough.
std::string loss_by_removing(const Json& live, const std::vector<ownership::AddedField>& fields);

}  // namespace keelson::safety
