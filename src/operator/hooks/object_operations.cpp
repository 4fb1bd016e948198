#include "operator/hooks/object_operations.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "manifest/yaml/yaml.hpp"

namespace keelson::modules {
namespace {

struct OperationForm {
  std::string_view name;
  ObjectOperation::Type type;
  std::string_view body;  // The key that holds it.
};

constexpr std::array<OperationForm, 9> kOperationForms{{
    {"Create", ObjectOperation::Type::Create, "object"},
    {"CreateIfNotExists", ObjectOperation::Type::CreateIfNotExists, "object"},
    {"CreateOrUpdate", ObjectOperation::Type::CreateOrUpdate, "object"},
    {"Delete", ObjectOperation::Type::Delete},
    {"DeleteInBackground", ObjectOperation::Type::DeleteInBackground},
    {"DeleteNonCascading", ObjectOperation::Type::DeleteNonCascading},
    {"MergePatch", ObjectOperation::Type::MergePatch, "mergePatch"},
    {"JSONPatch", ObjectOperation::Type::JsonPatch, "jsonPatch"},
    {"JQPatch", ObjectOperation::Type::JqPatch, "jqFilter"},
}};

Result<Json, std::string> read_operation_body(const Json& written, const OperationForm& form) {
  Json body = at(written, form.body);
  if (form.body == "jqFilter") {
    if (trim(text_at(body)).empty()) return format("{} needs `jqFilter`, as text", form.name);
    return body;
  }
  if (body.is_string()) {
    auto parsed = parse_yaml(text_at(body));
    if (!parsed)
      return format("`{}` is not valid JSON or YAML, in its line {}", form.body, parsed.error().where.line);
    body = std::move(*parsed);
  }
  const bool is_list = form.body == "jsonPatch";
  if (is_list ? !body.is_array() : !body.is_object()) {
    return format("{} needs `{}`, as a {}", form.name, form.body, is_list ? "list" : "mapping");
  }
  for (const Json& step : items_at(body)) {
    if (text_at(step, "op").empty() || !at(step, "path").is_string()) {
      return std::string{"each item of `jsonPatch` needs `op` and `path`"};
    }
  }
  return body;
}

std::optional<std::string> why_mistyped(const Json& written) {
  if (!written.is_object()) return "an operation must be a mapping";
  for (const char* key : {"apiVersion", "kind", "namespace", "name", "subresource"}) {
    if (!at(written, key).is_null() && !at(written, key).is_string()) return format("`{}` must be text", key);
  }
  for (const char* key : {"ignoreMissingObject", "ignoreHookError"}) {
    if (!at(written, key).is_null() && !at(written, key).is_bool())
      return format("`{}` must be true or false", key);
  }
  return std::nullopt;
}

// From the object if there is one to create, and otherwise from the operation's own keys.
Result<void, std::string> read_operation_target(ObjectOperation& operation, const Json& written,
                                                bool creates) {
  const Json& typed = creates ? operation.body : written;
  const Json& named = creates ? at(operation.body, "metadata") : written;
  operation.api_version = string_at(typed, "apiVersion");
  operation.kind = string_at(typed, "kind");
  operation.ns = string_at(named, "namespace");
  operation.name = string_at(named, "name");
  const std::string_view whose = creates ? "the object" : "the operation";
  if (operation.kind.empty()) return format("{} needs a `kind`", whose);
  if (operation.name.empty() && (!creates || text_at(named, "generateName").empty())) {
    return format("{} needs a `name`", whose);
  }
  std::string_view subresource = text_at(written, "subresource");
  if (subresource.starts_with('/')) subresource.remove_prefix(1);
  if (subresource.find_first_not_of("abcdefghijklmnopqrstuvwxyz-") != subresource.npos) {
    return std::string{"`subresource` must be one word, such as status"};
  }
  operation.subresource = subresource;
  return {};
}

Result<ObjectOperation, std::string> read_object_operation(const Record& record) {
  const Json& written = record.value;
  if (auto why = why_mistyped(written)) return std::move(*why);
  const auto* const form =
      std::ranges::find(kOperationForms, text_at(written, "operation"), &OperationForm::name);
  if (form == kOperationForms.end()) {
    std::vector<std::string> names;
    names.reserve(kOperationForms.size());
    for (const OperationForm& known : kOperationForms) names.emplace_back(known.name);
    return format("`operation` must be one of {}, not \"{}\"", join(names, ", "),
                  text_at(written, "operation"));
  }
  ObjectOperation operation{.type = form->type,
                            .line = record.line,
                            .ignores_missing_object = bool_at(written, "ignoreMissingObject") == true};
  if (!form->body.empty()) {
    auto body = read_operation_body(written, *form);
    if (!body) return body.error();
    operation.body = std::move(*body);
  }
  if (auto read = read_operation_target(operation, written, form->body == "object"); !read)
    return read.error();
  return operation;
}

}  // namespace

Result<std::vector<ObjectOperation>, BadRecord> parse_object_operations(std::string_view text) {
  const auto records = read_records(text);
  if (!records) return records.error();
  std::vector<ObjectOperation> operations;
  for (const Record& record : *records) {
    auto operation = read_object_operation(record);
    if (!operation) return BadRecord{record.line, operation.error()};
    operations.push_back(std::move(*operation));
  }
  return operations;
}

void restore_integers(Json& filtered, const Json& original) {
  if (JsonObject* members = filtered.if_object()) {
    for (auto& entry : *members) restore_integers(entry.value(), member(original, entry.key()));
  } else if (JsonArray* items = filtered.if_array()) {
    const JsonArray& originals = items_at(original);
    for (std::size_t i = 0; i < std::min(items->size(), originals.size()); ++i) {
      restore_integers((*items)[i], originals[i]);
    }
  } else if (filtered.is_number() && original.is_number() &&
             filtered.to_number<double>() == original.to_number<double>()) {
    filtered = original;
  }
}

}  // namespace keelson::modules
