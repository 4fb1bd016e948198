#include "operator/status.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "report/diagnostics.hpp"
#include "report/json_forms.hpp"
#include "report/printable.hpp"
#include "report/table.hpp"

namespace keelson::modules {
namespace {

JsonObject error_entry(Diagnostic error, const std::optional<JobId>& job = std::nullopt) {
  // Notes quote helm and the server, which quote values. CRDs are made without any.
  if (job && job->step != Step::Crds) error.notes.clear();
  JsonObject entry = report::json_of(error);
  entry["module"] = job ? job->module : "";
  entry["step"] = job ? to_string(job->step) : "";
  return entry;
}

JsonObject job_entry(const Job& job, const Term& term) {
  const Attempt* failure = term.progress.failure_of(job);
  const auto activity = term.activities.find(job.id);
  const bool is_running = activity != term.activities.end();
  const std::string_view idle_state = failure != nullptr && job.waits_for.empty() ? "retrying" : "waiting";
  return {{"step", to_string(job.id.step)},
          {"module", job.id.module},
          {"state", is_running ? "running" : idle_state},
          {"activity", is_running ? activity->second : ""},
          {"waitsFor", is_running ? "" : job.waits_for},
          {"failures", failure != nullptr ? failure->failures : 0}};
}

JsonObject module_entry(const std::string& name, const std::vector<Job>& jobs, const Progress& progress) {
  const bool is_enabled = progress.is_enabled(name);
  std::string state = !progress.selection ? "pending" : is_enabled ? "installed" : "disabled";
  for (const Job& job : jobs) {
    if (job.id.module != name || state == "failed") continue;
    if (job.id.step == Step::Install) state = "pending";
    if (job.id.step == Step::Remove) state = "removing";
    if (progress.failure_of(job) != nullptr) state = "failed";
  }
  const bool has_reason = progress.selection && progress.selection->reasons.contains(name);
  return {{"name", name},
          {"enabled", is_enabled},
          {"state", state},
          {"reason", has_reason ? progress.selection->reasons.at(name) : ""}};
}

std::vector<std::string> module_names(const Desired& desired, const Progress& progress) {
  std::vector<std::string> names;
  if (desired.layout) {
    for (const Module& module : desired.layout->modules) names.push_back(module.name);
  }
  for (const auto& [name, claim] : progress.claims) {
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
    for (const std::string& field : fields) rows.back().push_back(string_at(entry, field));
  }
  return "\n" + report::render_table(std::move(rows));
}

}  // namespace

Json status_of(const Standing& standing, const Desired& desired, const Term* term) {
  JsonArray errors, modules, work, totals;
  for (const auto& problem : {standing.problem, desired.layout_problem, desired.config_problem}) {
    if (problem) errors.push_back(error_entry(*problem));
  }
  if (term != nullptr) {
    const std::vector<Job> jobs = derive_work(desired, term->progress);
    for (const Job& job : jobs) {
      work.push_back(job_entry(job, *term));
      const Attempt* failure = term->progress.failure_of(job);
      if (failure == nullptr) continue;
      for (const Diagnostic& error : failure->errors) errors.push_back(error_entry(error, job.id));
    }
    for (const std::string& name : module_names(desired, term->progress)) {
      modules.push_back(module_entry(name, jobs, term->progress));
    }
    for (const auto& [job, tally] : term->tallies) {
      totals.push_back(JsonObject{{"step", to_string(job.step)},
                                  {"module", job.module},
                                  {"runs", tally.runs},
                                  {"failures", tally.failures},
                                  {"seconds", tally.seconds}});
    }
  }
  // A standby is ready, or a rolling update could never replace the leader.
  const bool is_ready = term != nullptr ? term->has_converged
                                        : !standing.leader.empty() && standing.leader != standing.identity;
  return JsonObject{{"role", term != nullptr ? "leader" : "standby"},
                    {"identity", standing.identity},
                    {"leader", standing.leader},
                    {"ready", is_ready},
                    {"converged", term != nullptr && work.empty() && errors.empty()},
                    {"modules", modules},
                    {"work", work},
                    {"errors", errors},
                    {"totals", totals}};
}

std::string render_status(const Json& status) {
  std::string text = report::printable(headline_of(status));
  text += table_of(items_at(status, "modules"), {"MODULE", "STATE", "REASON"}, {"name", "state", "reason"});
  text += table_of(items_at(status, "work"), {"STEP", "MODULE", "STATE", "WAITS FOR", "ACTIVITY"},
                   {"step", "module", "state", "waitsFor", "activity"});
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
