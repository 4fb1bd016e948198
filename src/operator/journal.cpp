#include "operator/journal.hpp"

#include <tuple>

#include "base/text.hpp"
#include "cluster/resources.hpp"
#include "report/json_forms.hpp"
#include "report/printable.hpp"

namespace keelson::modules {

void write_log(const report::Stream& log, WallTime time, std::string_view level, std::string_view message,
               const JsonObject& fields) {
  JsonObject line{{"time", format_micro_time(time)}, {"level", level}, {"msg", message}};
  for (const auto& field : fields) line.emplace(field.key(), field.value());
  log.write(report::json_line(line));
}

void write_log(const report::Stream& log, WallTime time, const Diagnostic& diagnostic, JsonObject fields) {
  for (const auto& field : report::json_of(diagnostic)) {
    if (field.key() != "message" && field.key() != "severity") fields.emplace(field.key(), field.value());
  }
  const auto level =
      diagnostic.severity == Severity::Note ? "info" : report::severity_name(diagnostic.severity);
  write_log(log, time, level, one_line(diagnostic), fields);
}

std::string one_line(const Diagnostic& diagnostic) {
  const Location& where = diagnostic.where;
  if (where.file.empty()) return diagnostic.message;
  if (where.line == 0) return format("{}: {}", where.file, diagnostic.message);
  return format("{}:{}: {}", where.file, where.line, diagnostic.message);
}

void Journal::info(std::string_view message, const JsonObject& fields) {
  write_log(log_, api_.loop().wall_time(), "info", message, fields);
}

void Journal::report(const Diagnostic& diagnostic, JsonObject fields) {
  write_log(log_, api_.loop().wall_time(), diagnostic, std::move(fields));
}

void Journal::event(Severity severity, std::string_view reason, std::string_view message) {
  constexpr std::size_t kLongestMessage = 1000, kMostInFlight = 200;
  if (sending_.size() >= kMostInFlight) return;
  const std::string now = format_time(api_.loop().wall_time());
  const Json event = JsonObject{
      {"apiVersion", "v1"},
      {"kind", "Event"},
      {"metadata",
       JsonObject{{"namespace", ns_}, {"name", format("{}.{:016x}", config_map_, api_.loop().random()())}}},
      {"involvedObject", JsonObject{{"apiVersion", "v1"},
                                    {"kind", "ConfigMap"},
                                    {"namespace", ns_},
                                    {"name", config_map_},
                                    {"uid", uid_}}},
      {"type", severity == Severity::Note ? "Normal" : "Warning"},
      {"reason", reason},
      {"message", report::fit(report::printable_line(message), kLongestMessage)},
      {"source", JsonObject{{"component", "keelson-operator"}}},
      {"firstTimestamp", now},
      {"lastTimestamp", now},
      {"count", 1}};
  sending_.spawn([this, event] { std::ignore = api_.create(cluster::resources::kEvents, event); });
}

}  // namespace keelson::modules
