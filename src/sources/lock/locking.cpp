#include "sources/lock/locking.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <system_error>
#include <utility>

#include "base/encoding.hpp"
#include "base/errors.hpp"
#include "base/tasks.hpp"
#include "base/text.hpp"
#include "ownership/unknown_names.hpp"
#include "sources/charts/chart_contents.hpp"
#include "sources/files.hpp"
#include "sources/lock/downloads.hpp"
#include "sources/stack/components.hpp"

namespace keelson::sources {
namespace {

constexpr std::size_t kDownloadsAtOnce = 16;

// Each once, in the lock's order.
std::vector<Source> downloads_of(const std::vector<Source>& sources) {
  std::map<Request, Source> by_request;
  const auto add = [&](const Source& source) {
    if (is_download(source)) by_request.try_emplace(request_of(source), source);
  };
  for (const Source& source : sources) {
    add(source);
    for (const std::string& file : source.chart.values_files) add({.location = file, .name = source.name});
  }
  std::vector<Source> downloads;
  downloads.reserve(by_request.size());
  for (auto& [request, source] : by_request) downloads.push_back(std::move(source));
  return downloads;
}

Result<> check_names_to_update(const std::vector<Source>& sources, const std::vector<std::string>& wanted) {
  std::vector<std::string> names = component_names(sources);
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  for (const std::string& name : wanted) {
    if (!includes(names, name)) return ownership::no_such_component(name, names);
  }
  return {};
}

// A source that has only been given another name keeps its version.
std::optional<Pin> pin_to_keep(const Lock& earlier, const Request& request) {
  if (const Pin* same = earlier.find(request)) return *same;
  for (Pin pin : earlier.pins) {
    pin.request.name = request.name;
    if (pin.request == request) return pin;
  }
  return std::nullopt;
}

Result<std::string> version_in(const Source& source, std::string_view bytes) {
  if (source.type != Source::Type::Chart) return std::string{};
  const auto folder = os::TemporaryFolder::create("keelson-chart");
  if (!folder) return folder.error();
  const os::Path archive = folder->path() / "chart.tgz";
  if (const auto written = os::write_file(archive, bytes); !written) return written.error();
  const auto chart = read_chart(archive, shown_name(source.location));
  if (!chart) return chart.error();
  return chart->metadata("version");
}

void warn_of_kustomizations(const std::vector<Source>& sources, Diagnostics& warnings) {
  for (const Source& source : sources) {
    std::error_code ignored;
    if (source.type != Source::Type::Kustomization || std::filesystem::exists(source.location, ignored))
      continue;
    const Diagnostic warning{
        .severity = Severity::Warning,
        .code = "not-locked",
        .message = format("{} is not locked: kustomize fetches it in every run", shown_name(source.location)),
        .help = "pin it to a commit with `?ref=`, or copy it into the repository"};
    if (!includes(warnings, warning)) warnings.push_back(warning);
  }
}

}  // namespace

Result<LockReport, Diagnostics> write_lock(os::Runtime& runtime, const std::vector<Source>& sources,
                                           const std::string& file, const LockOptions& options,
                                           const Cache& cache) {
  if (const auto known = check_names_to_update(sources, options.only); !known)
    return Diagnostics{known.error()};
  const bool updates_all = options.update && options.only.empty();
  const auto read = read_lock(file);
  if (!read && !updates_all) return Diagnostics{read.error()};
  const Lock earlier = read.value_or(std::nullopt).value_or(Lock{});

  const std::vector<Source> wanted = downloads_of(sources);
  Lock kept{file};
  for (const Source& source : wanted) {
    if (updates_all || (options.update && includes(options.only, source.name))) continue;
    if (auto pin = pin_to_keep(earlier, request_of(source))) kept.pins.push_back(std::move(*pin));
  }

  LockReport report{file};
  Helm helm{runtime};
  const Downloads downloads{runtime, helm, kept, cache};
  const auto resolve = [&](const Source& source) -> Result<Pin> {
    Request request = request_of(source);
    const auto bytes = kept.find(request) != nullptr ? downloads.fetch(source) : downloads.fetch_anew(source);
    if (!bytes) return bytes.error();
    auto version = version_in(source, *bytes);
    if (!version) return version.error();
    Pin pin{std::move(request), std::move(*version), sha256_hex(*bytes)};
    if (const auto cached = cache.find(pin.sha256) ? Result<>{} : cache.keep(*bytes); !cached)
      report.warnings = {as_warning(cached.error(), "until the cache can be written, runs need the network")};
    return pin;
  };
  std::vector<Result<Pin>> resolved(wanted.size());
  for_each_index(
      runtime.loop(), wanted.size(), [&](std::size_t i) { resolved[i] = resolve(wanted[i]); },
      kDownloadsAtOnce);

  Diagnostics errors;
  std::vector<Pin> pins;
  for (const Result<Pin>& pin : resolved) {
    if (!pin) {
      // Environments may ask for one chart in several versions.
      if (!includes(errors, pin.error())) errors.push_back(pin.error());
      continue;
    }
    pins.push_back(*pin);
    report.sources.push_back(
        {pin->request.name, pin->request.location, pin->version, pin->sha256, !includes(earlier.pins, *pin)});
  }
  if (!errors.empty()) return errors;
  if (const auto written = os::write_file(file, lock_text(std::move(pins)), os::Access::Shared); !written)
    return Diagnostics{written.error()};
  warn_of_kustomizations(sources, report.warnings);
  return report;
}

}  // namespace keelson::sources
