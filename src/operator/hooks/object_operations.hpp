#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "operator/hooks/records.hpp"

// What a hook writes to $KUBERNETES_PATCH_PATH. All pure.
namespace keelson::modules {

inline constexpr std::string_view kObjectsVariable = "KUBERNETES_PATCH_PATH";

struct ObjectOperation {
  enum class Type {
    Create,
    CreateIfNotExists,
    CreateOrUpdate,
    Delete,
    DeleteInBackground,
    DeleteNonCascading,
    MergePatch,
    JsonPatch,
    JqPatch,
  };

  Type type = Type::Create;
  int line = 1;
  std::string api_version, kind, ns, name, subresource;
  Json body;  // The object to create, the patch, or the jq program.
  bool ignores_missing_object = false;
};

Result<std::vector<ObjectOperation>, BadRecord> parse_object_operations(std::string_view text);

// jq computes in doubles. This puts back each integer that the filter has only rounded.
void restore_integers(Json& filtered, const Json& original);

}  // namespace keelson::modules
