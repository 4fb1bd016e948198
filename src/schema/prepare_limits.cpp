#include "schema/prepare_limits.hpp"

#include <cstddef>
#include <string>
#include <string_view>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "manifest/kinds.hpp"
#include "manifest/names.hpp"

namespace keelson::schema {
namespace {

constexpr std::size_t kKibibyte = 1024;
constexpr std::size_t kMostAnnotationBytes = 256 * kKibibyte;
constexpr std::size_t kMostDataBytes = 1024 * kKibibyte;
constexpr std::size_t kMostStoredBytes = 1536 * kKibibyte;  // Only etcd's default.
constexpr std::size_t kMostRequestBytes = 3072 * kKibibyte;

bool is_path_segment(std::string_view name) {
  return name != "." && name != ".." && name.find_first_of("/%") == std::string_view::npos;
}

// Never more than its JSON takes, and far cheaper than writing that.
std::size_t least_json_size(const Json& value) {
  if (value.is_string()) return value.get_string().size() + 2;
  std::size_t size = 1;
  for (const Json& item : items_at(value)) size += least_json_size(item) + 1;
  for (const auto& entry : members_at(value)) size += entry.key().size() + 4 + least_json_size(entry.value());
  return size;
}

std::size_t data_size(const Object& object) {
  const bool is_secret = object.key == kinds::kSecret;
  if (!is_secret && object.key != kinds::kConfigMap) return 0;
  std::size_t size = 0;
  for (const auto& entry : members_at(object.body, is_secret ? "data" : "binaryData")) {
    size += base64_decode(text_at(entry.value())).value_or("").size();
  }
  if (is_secret) return size;
  for (const auto& entry : members_at(object.body, "data")) size += text_at(entry.value()).size();
  return size;
}

std::size_t annotations_size(const Json& body) {
  std::size_t size = 0;
  for (const auto& entry : members_at(body, "metadata.annotations")) {
    size += entry.key().size() + text_at(entry.value()).size();
  }
  return size;
}

void check_names(const Object& object, Diagnostics& problems) {
  const auto refuse = [&](std::string_view what, std::string_view name, std::string help) {
    problems.push_back(
        {.code = "bad-name",
         .message = format("{} cannot be the {} of a {}", to_json(Json(name)), what, object.key.kind),
         .where = object.where,
         .help = std::move(help)});
  };
  if (!is_path_segment(object.key.name)) {
    refuse("name", object.key.name, "a name cannot be `.` or `..`, or contain `/` or `%`");
  }
  const bool is_namespace = object.key == kinds::kNamespace;
  if (const std::string& ns = is_namespace ? object.key.name : object.key.ns;
      !ns.empty() && !is_dns_label(ns)) {
    refuse(is_namespace ? "name" : "namespace", ns,
           "a namespace has at most 63 lowercase letters, digits and inner dashes");
  }
}

void check_sizes(const Object& object, Diagnostics& problems) {
  const auto exceeds = [&](std::string_view what, std::size_t size, std::size_t most, std::string_view limit,
                           Severity severity = Severity::Error) {
    if (size <= most) return false;
    problems.push_back({.severity = severity,
                        .code = "too-large",
                        .message = format("{} has {} KiB of {}, and {} {} KiB", to_string(object.key),
                                          (size + kKibibyte - 1) / kKibibyte, what, limit, most / kKibibyte),
                        .where = object.where,
                        .help = "split it, or keep the bulk in a volume or an image"});
    return true;
  };
  exceeds("annotations", annotations_size(object.body), kMostAnnotationBytes, "the server takes");
  if (exceeds("data", data_size(object), kMostDataBytes, "the server takes")) return;
  const std::size_t size = least_json_size(object.body);
  if (exceeds("JSON", size, kMostRequestBytes, "the server takes")) return;
  exceeds("JSON", size, kMostStoredBytes, "etcd by default stores", Severity::Warning);
}

}  // namespace

Diagnostics check_limits(const Object& object) {
  Diagnostics problems;
  check_names(object, problems);
  check_sizes(object, problems);
  return problems;
}

}  // namespace keelson::schema
