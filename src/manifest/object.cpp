#include "manifest/object.hpp"

#include <algorithm>

namespace keelson {

void Object::set_namespace(std::string_view ns) {
  key.ns = ns;
  if (key.ns.empty()) {
    erase_at(body, "metadata.namespace");
  } else {
    make_at(body, "metadata.namespace") = key.ns;
  }
}

ObjectKey key_of(const Json& body) {
  return {std::string{group_of(text_at(body, "apiVersion"))}, string_at(body, "kind"),
          string_at(body, "metadata.namespace"), string_at(body, "metadata.name")};
}

Object make_object(Json body, Location where) {
  ObjectKey key = key_of(body);
  std::string version{version_of(text_at(body, "apiVersion"))};
  return {std::move(key), std::move(version), std::move(body), std::move(where)};
}

std::string_view group_of(std::string_view api_version) {
  const auto slash = api_version.find('/');
  return api_version.substr(0, slash == std::string_view::npos ? 0 : slash);
}

std::string_view version_of(std::string_view api_version) {
  return api_version.substr(api_version.find('/') + 1);
}

std::string_view annotation(const Json& body, std::string_view key) {
  return text_at(member(at(body, "metadata.annotations"), key));
}

std::string_view label(const Json& body, std::string_view key) {
  return text_at(member(at(body, "metadata.labels"), key));
}

Location location_of_annotation(const Object& object, std::string_view key) {
  const auto& written = object.written;
  if (!written || written->is_list || object.where.line < written->line) return object.where;
  const std::string_view before =
      std::string_view{written->text}.substr(0, written->text.find(std::string{key} + ":"));
  if (before.size() == written->text.size()) return object.where;
  return {object.where.file, written->line + static_cast<int>(std::ranges::count(before, '\n'))};
}

const Json& condition(const Json& body, std::string_view type) {
  for (const Json& entry : items_at(body, "status.conditions")) {
    if (text_at(entry, "type") == type) return entry;
  }
  static const Json kNone;
  return kNone;
}

}  // namespace keelson
