#include "sources/lock/downloads.hpp"

#include <system_error>

#include "base/text.hpp"
#include "sources/files.hpp"

namespace keelson::sources {
namespace {

bool is_pulled(const Source& source) {
  const std::string& location = source.location;
  if (source.type != Source::Type::Chart || location == "-" || is_url(location) ||
      location.starts_with('.') || location.starts_with('/') || location.ends_with(".tgz")) {
    return false;
  }
  std::error_code ignored;
  return !source.chart.repo.empty() ||
         (contains(location, "/") && !std::filesystem::exists(location, ignored));
}

// As in oci://host/name:1.0 and oci://host/name@sha256:…
bool names_its_version(const std::string& location) {
  return contains(os::Path{location}.filename().string(), ":");
}

// As opposed to a range. It is then a registry's tag, which need not be spelt as the chart's own version is.
bool is_exact_version(std::string_view version) {
  const auto numbers = split(version.substr(0, version.find_first_of("-+_")), '.');
  return numbers.size() == 3 && parse_integer(numbers[0].substr(numbers[0].starts_with('v') ? 1 : 0)) &&
         parse_integer(numbers[1]) && parse_integer(numbers[2]) &&
         version.find_first_of(" ,|") == version.npos;
}

Diagnostic outgrown(const Request& request, const Lock& lock) {
  const auto describe = [](const Request& one) {
    return format("{}{}{}", one.location, one.version.empty() ? "" : " ", one.version);
  };
  Diagnostic error{.code = "lock-outgrown",
                   .message = format("the lock does not cover {}{}{}", describe(request),
                                     request.name.empty() ? "" : " of ", request.name),
                   .where = {lock.file},
                   .help = "run `keelson lock`, which leaves the other sources as they are"};
  for (const Pin& pin : lock.pins) {
    if (pin.request.location == request.location && describe(pin.request) != describe(request))
      error.notes.push_back("it has " + describe(pin.request));
  }
  return error;
}

}  // namespace

bool is_download(const Source& source) {
  return source.type != Source::Type::Kustomization && (is_url(source.location) || is_pulled(source));
}

Result<std::optional<Lock>> read_lock(const std::string& file) {
  if (std::error_code error; file.empty() || (!std::filesystem::exists(file, error) && !error))
    return std::optional<Lock>{};
  const auto text = os::read_file(file);
  if (!text) return text.error();
  auto lock = parse_lock(*text, file);
  if (!lock) return lock.error();
  return std::optional{std::move(*lock)};
}

Result<std::string> Downloads::fetch(const Source& source) const {
  if (!lock_ || !is_download(source)) return fetch_anew(source);
  const Request request = request_of(source);
  const Pin* pin = lock_->find(request);
  if (pin == nullptr) return outgrown(request, *lock_);
  return fetch_pinned(source, *pin, lock_->file);
}

Result<std::string> Downloads::fetch_anew(const Source& source) const {
  auto bytes = is_pulled(source) ? helm_.pull(source) : sources::fetch(runtime_, source.location);
  if (!bytes) return bytes;
  const auto same = verify_checksum(*bytes, source.sha256, shown_name(source.location));
  if (!same) return same.error();
  return bytes;
}

Result<std::string> Downloads::fetch_pinned(Source source, const Pin& pin,
                                            const std::string& lock_file) const {
  if (auto cached = cache_.find(pin.sha256)) return std::move(*cached);
  source.sha256 = pin.sha256;
  if (!names_its_version(source.location) && !is_exact_version(source.chart.version))
    source.chart.version = pin.version;
  auto bytes = fetch_anew(source);
  if (bytes) {
    // Without a cache the run is only slower.
    static_cast<void>(cache_.keep(*bytes));
  } else if (Diagnostic& error = bytes.error(); error.code == "checksum-mismatch") {
    error.message = format("{} has changed since it was locked", pin.request.location);
    error.where = {lock_file};
    error.help = format("find out why, and then run `keelson lock --update{}{}`",
                        source.name.empty() ? "" : " ", source.name);
  }
  return bytes;
}

}  // namespace keelson::sources
