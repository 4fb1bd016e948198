#include "operator/config/patch.hpp"

#include <algorithm>
#include <span>

#include "base/text.hpp"
#include "operator/hooks/records.hpp"

namespace keelson::modules {
namespace {

std::vector<std::string> pointer_steps(std::string_view pointer) {
  std::vector<std::string> steps;
  if (!pointer.starts_with('/')) return steps;
  for (std::size_t i = 0; i < pointer.size(); ++i) {
    const std::string_view pair = pointer.substr(i, 2);
    if (pointer[i] == '/') {
      steps.emplace_back();
    } else if (pair == "~0" || pair == "~1") {
      steps.back() += pair == "~0" ? '~' : '/';
      ++i;
    } else {
      steps.back() += pointer[i];
    }
  }
  return steps;
}

Result<PatchOperation, std::string> read_operation(const Json& written, const std::string& section) {
  const std::string_view verb = text_at(written, "op"), pointer = text_at(written, "path");
  if (verb != "add" && verb != "remove") return format("\"{}\" is not `add` or `remove`", verb);
  PatchOperation operation{pointer_steps(pointer)};
  const auto& path = operation.path;
  if (verb == "add") {
    if (!members_at(written).contains("value")) return format("adding {} needs a value", pointer);
    operation.value = at(written, "value");
  }
  if (section == "global" && path.size() == 1 && key_of_flag(path.front())) {
    if (operation.value && !operation.value->is_bool()) return format("{} must be true or false", pointer);
  } else if (path.empty() || path.front() != section) {
    return format("\"{}\" is not under /{}", pointer, section);
  } else if (path.size() > kMaxJsonDepth / 4) {
    return std::string{"a path is too deep"};
  } else if (path.size() == 1 && !(operation.value && operation.value->is_object())) {
    return format("{} must stay a mapping", pointer);
  }
  return operation;
}

bool overwrites(const PatchOperation& later, const PatchOperation& earlier) {
  const bool covers = later.path.size() <= earlier.path.size() &&
                      std::equal(later.path.begin(), later.path.end(), earlier.path.begin());
  // Several hooks may each put an item into one list.
  const bool inserts = later.path.back() == "-" || parse_integer(later.path.back());
  return covers && (!inserts || later.hook == earlier.hook);
}

void apply_at(Json& node, std::span<const std::string> path, const std::optional<Json>& value) {
  const bool is_last = path.size() == 1;
  if (JsonArray* items = node.if_array()) {
    const auto size = static_cast<long long>(items->size());
    const long long index = path.front() == "-" ? size : parse_integer(path.front()).value_or(-1);
    if (index < 0) return;
    if (is_last && value) items->insert(items->begin() + std::min(index, size), *value);
    if (is_last && !value && index < size) items->erase(items->begin() + index);
    if (!is_last && index < size) apply_at(*(items->begin() + index), path.subspan(1), value);
    return;
  }
  if (!value && !members_at(node).contains(path.front())) return;
  if (path.front() == "-" && node.is_null()) {
    node.emplace_array();
    return apply_at(node, path, value);
  }
  JsonObject& members = node.is_object() ? node.get_object() : node.emplace_object();
  if (!is_last) return apply_at(members[path.front()], path.subspan(1), value);
  if (value) {
    members[path.front()] = *value;
  } else {
    members.erase(path.front());
  }
}

}  // namespace

Result<Patch> parse_patch(std::string_view text, const std::string& section, const std::string& hook) {
  const auto refuse = [&](int line, std::string_view why) {
    return Diagnostic{
        .code = "bad-values-patch",
        .message = format("hook {} wrote a patch that cannot be used: in line {}, {}", hook, line, why)};
  };
  const auto records = read_json_records(text);
  if (!records) return refuse(records.error().line, records.error().why);
  Patch patch;
  for (const Record& record : *records) {
    JsonArray operations = items_at(record.value);
    if (!record.value.is_array()) operations.push_back(record.value);
    for (const Json& written : operations) {
      auto operation = read_operation(written, section);
      if (!operation) return refuse(record.line, operation.error());
      operation->hook = hook;
      patch.push_back(std::move(*operation));
    }
  }
  return patch;
}

void extend_patch(Patch& patch, const Patch& more) {
  for (const PatchOperation& later : more) {
    std::erase_if(patch, [&](const PatchOperation& earlier) { return overwrites(later, earlier); });
  }
  patch.insert(patch.end(), more.begin(), more.end());
}

void apply_patch(Json& values, const std::string& section, const Patch& patch) {
  for (const PatchOperation& operation : patch) {
    if (operation.path.front() != section) continue;
    if (operation.path.size() == 1) {
      values = operation.value.value_or(JsonObject{});
    } else {
      apply_at(values, std::span{operation.path}.subspan(1), operation.value);
    }
  }
}

void apply_patch(Flags& flags, const Patch& patch) {
  for (const PatchOperation& operation : patch) {
    const auto key = key_of_flag(operation.path.front());
    if (key && operation.value) flags[*key] = operation.value->as_bool();
    if (key && !operation.value) flags.erase(*key);
  }
}

}  // namespace keelson::modules
