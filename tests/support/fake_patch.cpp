#include "support/fake_patch.hpp"

#include <string>
#include <utility>

#include "base/text.hpp"

namespace keelson::test::fake {
namespace {

std::string unescape_token(std::string_view token) {
  std::string key;
  for (std::size_t i = 0; i < token.size(); ++i) {
    const bool is_escape = token[i] == '~' && i + 1 < token.size();
    key += !is_escape ? token[i] : token[++i] == '1' ? '/' : '~';
  }
  return key;
}

bool run_operation(Json& target, const Json& operation) {
  const std::string_view verb = text_at(operation, "op"), path = text_at(operation, "path");
  const Json& value = member(operation, "value");
  boost::json::error_code missing;
  Json* existing = target.find_pointer(path, missing);
  if (verb == "test") return existing != nullptr ? *existing == value : value.is_null();
  if (verb != "add" && existing == nullptr) return false;
  if (verb == "replace") {
    *existing = value;
    return true;
  }

  const std::size_t slash = path.rfind('/');
  Json* parent = target.find_pointer(path.substr(0, slash), missing);
  if (parent == nullptr || (verb != "add" && verb != "remove")) return false;
  const std::string key = unescape_token(path.substr(slash + 1));
  if (JsonObject* members = parent->if_object()) {
    members->erase(key);
    if (verb == "add") members->emplace(key, value);
    return true;
  }
  JsonArray* items = parent->if_array();
  if (items == nullptr) return false;
  const auto size = static_cast<long long>(items->size());
  const long long index = key == "-" ? size : parse_integer(key).value_or(-1);
  if (index < 0 || index > size) return false;
  if (verb == "add") {
    items->insert(items->begin() + index, value);
  } else {
    items->erase(items->begin() + index);
  }
  return true;
}

}  // namespace

Json merge_patch(Json target, const Json& patch) {
  if (!patch.is_object()) return patch;
  JsonObject& members = target.is_object() ? target.get_object() : target.emplace_object();
  for (const auto& entry : patch.get_object()) {
    if (entry.value().is_null()) {
      members.erase(entry.key());
    } else {
      Json& slot = members[entry.key()];
      slot = merge_patch(std::move(slot), entry.value());
    }
  }
  return target;
}

std::optional<Json> json_patch(Json target, const Json& operations) {
  for (const Json& operation : items_at(operations)) {
    if (!run_operation(target, operation)) return std::nullopt;
  }
  return target;
}

}  // namespace keelson::test::fake
