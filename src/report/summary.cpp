#include "report/summary.hpp"

#include <map>
#include <vector>

#include "base/text.hpp"
#include "report/diagnostics.hpp"
#include "report/printable.hpp"
#include "report/result_line.hpp"

namespace keelson::report {
namespace {

constexpr std::size_t kUnfinishedShown = 5;
constexpr Duration kLongRun = 10s;
constexpr int kMostStagesShown = 5;

// Each reason once, since an operator may be kept with dozens of objects that it needs.
std::string kept_section(const Progress& progress, Verbosity verbosity, Style style) {
  std::vector<std::string> reasons;
  std::map<std::string, std::vector<std::string>> objects;
  for (const event::Acted& kept : progress.kept()) {
    if (!objects.contains(kept.detail)) reasons.push_back(kept.detail);
    objects[kept.detail].push_back(to_string(kept.object));
  }
  std::string text;
  for (const std::string& reason : reasons) {
    const std::string names =
        verbosity == Verbosity::Verbose ? join(objects[reason], ", ") : some_of(objects[reason]);
    text += format("{} {}\n", style.paint(TextStyle::Yellow, "kept:"),
                   printable_line(reason.empty() ? names : format("{}: {}", names, reason)));
  }
  return text;
}

// Never cut short: it is what a dry run is read for.
std::string losses_section(const Progress& progress, Style style) {
  std::string text;
  for (const event::Acted& acted : progress.losses()) {
    text += format("{} {}\n", style.paint(TextStyle::Red, "would be lost for good:"),
                   printable_line(format("{}: {}", to_string(acted.object), acted.loses)));
  }
  return text;
}

std::string unfinished_section(const Progress& progress, Style style) {
  std::vector<const Wait*> waits = progress.waits();
  std::erase_if(waits, [](const Wait* wait) { return wait->urgency == Urgency::Failed; });
  std::size_t unnamed = waits.size();
  std::vector<Wait> groups = group_by_reason(std::move(waits));
  if (groups.size() > kUnfinishedShown) groups.resize(kUnfinishedShown);
  std::string text;
  const std::string label = style.paint(TextStyle::Yellow, "unfinished:");
  for (const Wait& wait : groups) {
    text += format("{} {}\n", label, describe(wait));
    unnamed -= 1 + wait.others;
  }
  return unnamed == 0 ? text : text + format("{} {}\n", label, count_of(unnamed, "more object"));
}

// In full if asked for. Otherwise only the stages that made a long run long.
std::string time_section(const Outcome& outcome, Verbosity verbosity) {
  std::vector<Stage> stages = outcome.critical_path;
  if (verbosity != Verbosity::Verbose) {
    if (!outcome.succeeded() || outcome.elapsed < kLongRun) return "";
    std::erase_if(stages,
                  [&](const Stage& stage) { return stage.duration < outcome.elapsed / kMostStagesShown; });
  }
  std::string text;
  for (const Stage& stage : stages) {
    text += format("took {}{} {}\n", format_duration(stage.duration), stage.object ? " for" : "",
                   printable_line(to_string(stage)));
  }
  return text;
}

std::string verdict_line(const Outcome& outcome, std::string_view operation, const Options& options,
                         Style style) {
  const std::string_view verdict = outcome.interrupted   ? "interrupted after"
                                   : outcome.succeeded() ? "succeeded in"
                                                         : "failed after";
  const std::string opening =
      format("{}{} {} {}", operation, options.suffix, verdict, format_duration(outcome.elapsed));

  const std::string counts = action_counts(outcome);
  std::vector<std::string> parts;
  if (!outcome.succeeded())
    parts.push_back(format("{} of {} done", outcome.done, count_of(outcome.total, "object")));
  if (!counts.empty()) parts.push_back(counts);
  if (parts.empty()) parts.emplace_back("nothing to do");
  if (outcome.revision) parts.push_back(format("revision {}", *outcome.revision));
  return format("{}: {}\n", style.paint(outcome.succeeded() ? TextStyle::Green : TextStyle::Red, opening),
                join(parts, "; "));
}

// Those of a whole platform would bury the result, and a named app's can be had later.
std::string notes_section(const Outcome& outcome, Verbosity verbosity) {
  std::string text;
  std::vector<std::string> releases;
  for (const ChartNotes& notes : outcome.notes) {
    text += format("Notes of {}:\n{}\n\n", printable_line(notes.release), printable(notes.text));
    releases.push_back(printable_line(notes.release));
  }
  constexpr std::size_t kMostShown = 2;
  if (releases.size() <= kMostShown || !outcome.revision || verbosity == Verbosity::Verbose) return text;
  return format("{} have notes: see `keelson get notes`\n", some_of(releases));
}

}  // namespace

std::string action_counts(const Outcome& outcome) {
  std::vector<std::string> counts;
  for (const auto& [action, count] : outcome.actions) {
    if (count > 0) counts.push_back(format("{} {}", count, past_tense(action)));
  }
  return join(counts, ", ");
}

std::string render_summary(const Outcome& outcome, std::string_view operation, const Progress& progress,
                           const Options& options, Style style) {
  // A run that was refused before it began has nothing to add to its errors.
  const bool began = outcome.total > 0 || outcome.failures.empty();
  const bool sums_up = outcome.interrupted || (began && options.verbosity != Verbosity::Quiet);

  std::string text;
  for (const std::string& section : render_each(outcome.failures, style, options.verbosity)) {
    if (!text.empty() || sums_up) text += "\n";
    text += section;
  }
  if (!sums_up) return text;

  if (!text.empty()) text += "\n";
  text += notes_section(outcome, options.verbosity);
  text += kept_section(progress, options.verbosity, style);
  if (!options.suffix.empty()) text += losses_section(progress, style);
  if (outcome.interrupted) text += unfinished_section(progress, style);
  if (outcome.unverified > 0) {
    text += format("{} not verified: {} no status to check\n", count_of(outcome.unverified, "object"),
                   outcome.unverified == 1 ? "it reports" : "they report");
  }
  text += time_section(outcome, options.verbosity);
  text += verdict_line(outcome, operation, options, style);
  if (outcome.interrupted)
    text += options.can_be_repeated ? "Run the same command again to carry on.\n"
                                    : "Make a new plan to carry on.\n";
  return text;
}

}  // namespace keelson::report
