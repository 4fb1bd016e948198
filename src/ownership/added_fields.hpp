#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ownership/fields.hpp"

// What people have added to live objects. All pure.
namespace keelson::ownership {

// A field that only a person has set, with all that it holds.
struct AddedField {
  FieldPath path;
  std::string manager;             // "kubectl-edit"
  std::vector<std::string> names;  // Of it, or of the few fields within it, as --ignore-field spells them.
};

// Whether a managedFields entry is that of someone's kubectl, changing an object that was there already.
bool is_by_hand(const Json& entry);

// Whether a controller has set its replicas through `scale`, as autoscalers do. Metadata is enough.
bool is_scaled_by_controller(const Json& live);

// Metadata is enough of `live`. Keep marks, finalizers and kubectl's own annotations do not count.
std::vector<AddedField> added_fields(const Json& manifest, const Json& live,
                                     const std::vector<ExternalField>& external);

// The managedFields that make these fields `manager`'s, so that its next apply removes them.
JsonArray take_added_fields(const Json& live, const std::vector<AddedField>& added, std::string_view manager);

Json without_added_fields(Json object, const std::vector<AddedField>& added);

}  // namespace keelson::ownership
