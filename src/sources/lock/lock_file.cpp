#include "sources/lock/lock_file.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "manifest/yaml/parser.hpp"
#include "manifest/yaml/yaml.hpp"
#include "sources/files.hpp"

namespace keelson::sources {
namespace {

constexpr std::string_view kLockApiVersion = "keelson.dev/v1";

constexpr std::array kRequestFields{
    std::pair{"name", &Request::name},     std::pair{"location", &Request::location},
    std::pair{"repo", &Request::repo},     std::pair{"version", &Request::version},
    std::pair{"sha256", &Request::sha256}, std::pair{"queryDigest", &Request::query_digest}};

std::string_view query_of(std::string_view url) {
  const auto mark = url.find('?');
  return contains(url, "://") && mark != url.npos ? url.substr(mark) : std::string_view{};
}

// It becomes the name of a file in the cache.
bool is_sha256(std::string_view text) {
  return text.size() == 64 && text.find_first_not_of("0123456789abcdef") == text.npos;
}

Diagnostic invalid_lock(std::string message, Location where) {
  return {.code = "invalid-lock",
          .message = std::move(message),
          .where = std::move(where),
          .help = "restore the file, or write it anew with `keelson lock --update`"};
}

}  // namespace

Request request_of(const Source& source) {
  const std::string query = format("{}{}", query_of(source.location), query_of(source.chart.repo));
  return {.name = source.name,
          .location = shown_name(source.location),
          .repo = shown_name(source.chart.repo),
          .version = source.chart.version,
          .sha256 = lowercase(source.sha256),
          .query_digest = query.empty() ? "" : short_digest(query)};
}

const Pin* Lock::find(const Request& request) const {
  const auto found = std::ranges::find(pins, request, &Pin::request);
  return found == pins.end() ? nullptr : &*found;
}

Result<Lock> parse_lock(std::string_view text, const std::string& file) {
  const auto root = parse_yaml(text, file);
  if (!root) return invalid_lock(root.error().message, root.error().where);
  if (text_at(*root, "apiVersion") != kLockApiVersion || text_at(*root, "kind") != "Lock")
    return invalid_lock(format("this is not a Lock of {}", kLockApiVersion), {file});
  Lock lock{file};
  for (const Json& entry : items_at(*root, "sources")) {
    Pin pin{.version = string_at(entry, "resolved.version"), .sha256 = string_at(entry, "resolved.sha256")};
    for (const auto& [key, field] : kRequestFields) pin.request.*field = string_at(entry, key);
    if (!is_sha256(pin.sha256)) {
      const int line = lines_of({text}, {format("sources[{}].resolved.sha256", lock.pins.size())}).front();
      return invalid_lock("`resolved.sha256` is not a SHA-256 in hex", {file, line});
    }
    lock.pins.push_back(std::move(pin));
  }
  return lock;
}

std::string lock_text(std::vector<Pin> pins) {
  std::ranges::sort(pins, {}, &Pin::request);
  JsonArray entries;
  for (const Pin& pin : pins) {
    Json entry = JsonObject{};
    for (const auto& [key, field] : kRequestFields) {
      if (!(pin.request.*field).empty()) make_at(entry, key) = pin.request.*field;
    }
    if (!pin.version.empty()) make_at(entry, "resolved.version") = pin.version;
    make_at(entry, "resolved.sha256") = pin.sha256;
    entries.push_back(std::move(entry));
  }
  return "# Written by `keelson lock`. Keep it in version control.\n" +
         to_yaml(
             JsonObject{{"apiVersion", kLockApiVersion}, {"kind", "Lock"}, {"sources", std::move(entries)}});
}

}  // namespace keelson::sources
