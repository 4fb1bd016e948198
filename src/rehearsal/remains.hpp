#pragma once

#include <set>
#include <vector>

#include "manifest/object.hpp"

namespace keelson::rehearsal {

// Of the live objects that outlasted an uninstall, those that nothing excuses. An excuse is a wish of the
// bundle's, a claim, a prerequisite that owns it too, or holding something that has one.
std::vector<ObjectKey> unexcused(const Objects& remains, const std::set<std::string>& namespaces_with_claims,
                                 std::string_view prerequisites_manager);

}  // namespace keelson::rehearsal
