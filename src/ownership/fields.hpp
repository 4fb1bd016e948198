#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "manifest/managed_fields.hpp"
#include "manifest/object.hpp"
#include "manifest/pattern.hpp"

// Which fields of an object are ours to set. All pure.
namespace keelson::ownership {

// A field that another party may set: it is left as it is, and is never drift.
struct ExternalField {
  FieldPath path;
  std::optional<Json> only_at;  // If set, the one value that the other party may give it.
};

struct IgnoredField {
  ObjectPattern objects;
  FieldPath path;
};

// "KIND[/NAME]:PATH", with a path such as spec.containers[name=web].image or data["app.ini"].
Result<IgnoredField> parse_ignored_field(std::string_view text);

// Such a path, one step longer: to a map's key, or to a list's item of this name.
std::string path_to_key(const std::string& path, std::string_view key);
std::string path_to_item(const std::string& path, std::string_view name);

// What fieldsV1 steps lead to in an object; null if there is nothing.
const Json* find_field(const Json& object, const FieldPath& path);
void erase_field(Json& object, const FieldPath& path);

// The workload whose replicas an autoscaler sets; none if the object is no autoscaler.
std::optional<ObjectKey> scaled_by(const Json& autoscaler);

std::vector<ExternalField> external_fields(const Object& object, bool autoscaled,
                                           const std::vector<IgnoredField>& ignored);

// Takes external fields out of `body` where another manager owns them in `live`. Where none does yet, it
// sends the live value, since leaving the field out would reset it.
void omit_external_fields(Json& body, const std::vector<ExternalField>& external, const Json& live,
                          std::string_view manager);

// Changes whenever someone changes or removes a field that `manager` applied. Empty if it has applied none.
std::string fingerprint(const Json& live, std::string_view manager,
                        const std::vector<ExternalField>& external);

inline constexpr std::string_view kUnnamedManager = "keelson";

// The field managers of the named apps that have applied the object: "keelson/NAMESPACE/NAME".
inline constexpr std::string_view kAppManagerPrefix = "keelson/";
std::vector<std::string> apps_owning(const Json& live);

// Whether this manager is a tool that installs manifests, rather than a controller or a person.
bool is_installer(std::string_view manager);

// The managedFields that make the fields of earlier installers ours; none if there is nothing to inherit.
std::optional<JsonArray> upgrade_managed_fields(const Json& live, std::string_view manager);

// The managedFields without an app's entries. If no other app owns the object, its fields pass to the manager
// of unnamed runs, from which the next installer can inherit them. Any other `heir` always gets them.
JsonArray disown_fields(const Json& live, std::string_view manager, std::string_view heir = kUnnamedManager);

}  // namespace keelson::ownership
