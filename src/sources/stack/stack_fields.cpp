#include "sources/stack/stack_fields.hpp"

#include <utility>

#include "base/text.hpp"
#include "manifest/names.hpp"
#include "manifest/shape.hpp"
#include "manifest/yaml/parser.hpp"
#include "sources/files.hpp"

namespace keelson::sources {

StackField StackField::operator[](std::string_view key) const {
  return {member(value, key), format("{}{}{}", path, path.empty() ? "" : ".", key)};
}

Location StackFields::where(const std::string& path) const {
  return {file_, lines_of(document_, {path}).front()};
}

void StackFields::complain(const std::string& path, std::string message, std::string help) {
  Diagnostic problem{
      .code = "invalid-stack", .message = std::move(message), .where = where(path), .help = std::move(help)};
  if (!includes(problems_, problem)) problems_.push_back(std::move(problem));
}

void StackFields::wrong_type(const StackField& field, std::string_view wanted, std::string help) {
  complain(field.path, format("`{}` must be {}, not {}", field.path, wanted, type_in_words(field.value)),
           std::move(help));
}

std::string StackFields::text(const StackField& field) {
  if (!field.value.is_string()) {
    wrong_type(field, "text", field.value.is_number() || field.value.is_bool() ? "put it in quotes" : "");
  } else if (text_at(field.value).empty()) {
    complain(field.path, format("`{}` is empty", field.path));
  }
  return string_at(field.value);
}

int StackFields::count(const StackField& field) {
  const auto number = field.value.is_int64() ? field.value.get_int64() : -1;
  if (number >= 0 && std::in_range<int>(number)) return static_cast<int>(number);
  wrong_type(field, "a whole number, 0 or more");
  return 0;
}

bool StackFields::flag(const StackField& field) {
  if (!field.value.is_null() && !field.value.is_bool()) wrong_type(field, "true or false");
  return bool_at(field.value).value_or(false);
}

std::vector<StackField> StackFields::list(const StackField& field) {
  if (!field.value.is_null() && !field.value.is_array()) wrong_type(field, "a list");
  std::vector<StackField> items;
  for (const Json& item : items_at(field.value))
    items.push_back({item, format("{}[{}]", field.path, items.size())});
  return items;
}

const JsonObject& StackFields::map(const StackField& field, std::string help) {
  if (!field.value.is_null() && !field.value.is_object()) wrong_type(field, "a map", std::move(help));
  return members_at(field.value);
}

std::string StackFields::namespace_name(const StackField& field) {
  std::string ns = text(field);
  if (!ns.empty() && !is_dns_label(ns)) {
    complain(field.path, format("\"{}\" cannot be the name of a namespace", ns),
             "use at most 63 lowercase letters, digits and inner dashes");
  }
  return ns;
}

void StackFields::check_keys(const StackField& field, const std::vector<std::string>& known,
                             std::string_view sort, const std::vector<std::string>& of_other_sorts) {
  for (const auto& entry : members_at(field.value)) {
    const std::string key{entry.key()};
    if (includes(known, key)) continue;
    const bool is_misplaced = includes(of_other_sorts, key);
    const auto meant = is_misplaced ? std::nullopt : closest(key, known);
    complain(field[key].path,
             is_misplaced ? format("`{}` does not go with `{}`", key, sort) : format("unknown key `{}`", key),
             meant ? format("write `{}`", *meant) : format("the keys here are {}", join(known, ", ")));
  }
}

std::string StackFields::beside_file(const std::string& path) const {
  if (is_url(path)) return path;
  const os::Path whole = os::Path{file_}.parent_path() / path;
  return whole == "-" ? "./-" : whole.string();
}

}  // namespace keelson::sources
