#include "operator/status/status.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "report/diagnostics.hpp"
#include "report/json_forms.hpp"
#include "report/printable.hpp"
#include "report/table.hpp"

namespace keelson::modules {
namespace {

JsonObject error_entry(Diagnostic error, const std::optional<WorkId>& item = std::nullopt) {
  // Notes quote helm and the server, which quote values. CRDs are made without any.
  if (item && item->step != Step::Crds) error.notes.clear();
  JsonObject entry = report::json_of(error);
  entry["module"] = item ? item->module : "";
  entry["step"] = item ? to_string(item->step) : "";
  return entry;
}

JsonObject hook_error_entry(Diagnostic error, const QueueStatus& queue) {
  error.notes.clear();
  JsonObject entry = error_entry(std::move(error));
  entry["module"] = queue.hook.module;
  entry["queue"] = queue.name;
  return entry;
}

JsonObject queue_entry(const QueueStatus& queue) {
  const std::string_view idle_state = queue.length == 0    ? "empty"
                                      : queue.failures > 0 ? "retrying"
                                                           : "waiting";
  return {{"name", queue.name},
          {"length", queue.length},
          {"state", queue.is_running ? "running" : idle_state},
          {"module", queue.hook.module},
          {"hook", queue.hook.file},
          {"failures", queue.failures}};
}

JsonObject with_totals(JsonObject entry, const RunTotals& total) {
  entry["runs"] = total.runs;
  entry["failures"] = total.failures;
  entry["seconds"] = total.seconds;
  return entry;
}

JsonObject work_entry(const WorkItem& item, const LeaderStatus& leader_status) {
  const Attempt* failure = leader_status.state.failure_of(item);
  const auto activity = leader_status.activities.find(item.id);
  const bool is_running = activity != leader_status.activities.end();
  const std::string_view idle_state = failure != nullptr && item.waits_for.empty() ? "retrying" : "waiting";
  return {{"step", to_string(item.id.step)},
          {"module", item.id.module},
          {"state", is_running ? "running" : idle_state},
          {"activity", is_running ? activity->second : ""},
          {"waitsFor", is_running ? "" : item.waits_for},
          {"failures", failure != nullptr ? failure->failures : 0}};
}

JsonObject module_entry(const std::string& name, const std::vector<WorkItem>& items,
                        const ReconcileState& state) {
  const bool is_enabled = state.is_enabled(name);
  std::string phase = !state.selection ? "pending" : is_enabled ? "installed" : "disabled";
  for (const WorkItem& item : items) {
    if (item.id.module != name || phase == "failed") continue;
    if (item.id.step == Step::Install) phase = "pending";
    if (item.id.step == Step::Remove) phase = "removing";
    if (state.failure_of(item) != nullptr) phase = "failed";
  }
  const bool has_reason = state.selection && state.selection->reasons.contains(name);
  return {{"name", name},
          {"enabled", is_enabled},
          {"state", phase},
          {"reason", has_reason ? state.selection->reasons.at(name) : ""}};
}

std::vector<std::string> module_names(const Desired& desired, const ReconcileState& state) {
  std::vector<std::string> names;
  if (desired.layout) {
    for (const Module& module : desired.layout->modules) names.push_back(module.name);
  }
  for (const auto& [name, record] : state.managed) {
    if (!includes(names, name)) names.push_back(name);
  }
  return names;
}

std::string headline_of(const Json& status) {
  if (text_at(status, "role") != "leader") {
    const std::string_view leader = text_at(status, "leader");
    return leader.empty() ? "standing by; no leader is known\n" : format("standing by; {} leads\n", leader);
  }
  return bool_at(status, "converged") == true ? "leading; converged\n" : "leading; not converged\n";
}

std::string table_of(const JsonArray& entries, report::Row header, const std::vector<std::string>& fields) {
  if (entries.empty()) return "";
  std::vector<report::Row> rows{std::move(header)};
  for (const Json& entry : entries) {
    rows.emplace_back();
    for (const std::string& field : fields) {
      rows.back().push_back(at(entry, field).is_number() ? to_json(at(entry, field))
                                                         : string_at(entry, field));
    }
  }
  return "\n" + report::render_table(std::move(rows));
}

}  // namespace

Json status_of(const ElectionStatus& election, const Desired& desired, const LeaderStatus* leader_status) {
  JsonArray errors, modules, work, totals, queues, hooks;
  for (const auto& problem : {election.problem, desired.layout_problem, desired.config_problem}) {
    if (problem) errors.push_back(error_entry(*problem));
  }
  if (leader_status != nullptr) {
    const std::vector<WorkItem> items = derive_work(desired, leader_status->state);
    for (const WorkItem& item : items) {
      work.push_back(work_entry(item, *leader_status));
      const Attempt* failure = leader_status->state.failure_of(item);
      if (failure == nullptr) continue;
      for (const Diagnostic& error : failure->errors) errors.push_back(error_entry(error, item.id));
    }
    for (const std::string& name : module_names(desired, leader_status->state)) {
      modules.push_back(module_entry(name, items, leader_status->state));
    }
    for (const auto& [item, total] : leader_status->totals) {
      totals.push_back(with_totals({{"step", to_string(item.step)}, {"module", item.module}}, total));
    }
    for (const QueueStatus& queue : leader_status->queues) {
      queues.push_back(queue_entry(queue));
      for (const Diagnostic& error : queue.errors) errors.push_back(hook_error_entry(error, queue));
    }
    for (const auto& [hook, total] : leader_status->hook_totals) {
      hooks.push_back(with_totals({{"hook", hook.file}, {"module", hook.module}}, total));
    }
  }
  // A standby is ready, or a rolling update could never replace the leader.
  const bool is_ready = leader_status != nullptr
                            ? leader_status->has_converged
                            : !election.leader.empty() && election.leader != election.identity;
  return JsonObject{{"role", leader_status != nullptr ? "leader" : "standby"},
                    {"identity", election.identity},
                    {"leader", election.leader},
                    {"ready", is_ready},
                    {"converged", leader_status != nullptr && work.empty() && errors.empty()},
                    {"modules", modules},
                    {"work", work},
                    {"errors", errors},
                    {"totals", totals},
                    {"queues", queues},
                    {"hooks", hooks}};
}

std::string render_status(const Json& status) {
  std::string text = report::printable(headline_of(status));
  text += table_of(items_at(status, "modules"), {"MODULE", "STATE", "REASON"}, {"name", "state", "reason"});
  text += table_of(items_at(status, "work"), {"STEP", "MODULE", "STATE", "WAITS FOR", "ACTIVITY"},
                   {"step", "module", "state", "waitsFor", "activity"});
  text += table_of(items_at(status, "queues"), {"QUEUE", "LENGTH", "STATE", "MODULE", "HOOK"},
                   {"name", "length", "state", "module", "hook"});
  for (const Json& error : items_at(status, "errors")) {
    const std::string_view module = text_at(error, "module");
    const Diagnostic diagnostic{
        .code = string_at(error, "code"),
        .message = (module.empty() ? "" : format("module {}: ", module)) + string_at(error, "message"),
        .where = {string_at(error, "file"), static_cast<int>(integer_at(error, "line").value_or(0))},
        .notes = strings_at(error, "notes"),
        .help = string_at(error, "help")};
    text += "\n" + report::render(diagnostic);
  }
  return text;
}

}  // namespace keelson::modules
