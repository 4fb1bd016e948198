#pragma once

#include <string>
#include <string_view>

#include "manifest/object.hpp"

// The smallest objects that a server would accept.
namespace keelson::test {

// `rest` is merged in: {{"data", ...}}.
Object object_of(std::string_view api_version, std::string_view kind, std::string_view ns,
                 std::string_view name, const JsonObject& rest = {});

// A copy with one field, named by a dotted path, set.
Object with(Object object, std::string_view path, const Json& value);

Object namespace_named(std::string_view name);
Object config_map(std::string_view ns, std::string_view name, const JsonObject& data = {});
Object secret(std::string_view ns, std::string_view name);
Object service_account(std::string_view ns, std::string_view name);
Object claim(std::string_view ns, std::string_view name);

// Namespaced, in example.com/v1. The plural of "Widget" is "widgets".
Object crd(std::string_view kind);
Object instance(std::string_view kind, std::string_view ns, std::string_view name);

// Their Pods are labelled app=NAME, which is what the Service of that name selects.
Object deployment(std::string_view ns, std::string_view name);
Object job(std::string_view ns, std::string_view name);
Object service(std::string_view ns, std::string_view name);

// Validating and fail-closed, named as its Service is. It sees creations and updates of one resource.
Object webhook(std::string_view ns, std::string_view service, std::string_view group,
               std::string_view plural);

}  // namespace keelson::test
