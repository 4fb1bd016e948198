#include "schema/int32_fields.hpp"

#include <array>

#include "base/text.hpp"
#include "manifest/kinds.hpp"
#include "schema/formats.hpp"

namespace keelson::schema {
namespace {

constexpr auto kInt32Fields = std::to_array<std::string_view>({
#include "schema/int32_fields.inc"
});

// These hold JSON of any shape.
constexpr auto kFreeFormFields = std::to_array<std::string_view>({"data", "opaque", "openAPIV3Schema"});

void find_overflows(const Json& value, const std::string& path, std::vector<std::string>& found) {
  for (std::size_t i = 0; i < items_at(value).size(); ++i)
    find_overflows(value.at(i), format("{}[{}]", path, i), found);
  for (const auto& entry : members_at(value)) {
    const std::string_view name = entry.key();
    if (includes(kFreeFormFields, name) || !has_wide_number(entry.value())) continue;
    const std::string child = format("{}{}{}", path, path.empty() ? "" : ".", name);
    if (entry.value().is_number() && includes(kInt32Fields, name))
      found.push_back(child + " must be in the range of the format int32");
    find_overflows(entry.value(), child, found);
  }
}

}  // namespace

Diagnostics check_int32_fields(const Object& object) {
  std::vector<std::string> found;
  if (is_built_in_group(object.key.group)) find_overflows(object.body, "", found);
  if (found.empty()) return {};
  return {{.code = "invalid-object",
           .message = to_string(object.key) + " is invalid",
           .where = object.where,
           .notes = std::move(found),
           .help = "correct the number"}};
}

}  // namespace keelson::schema
