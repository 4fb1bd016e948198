#include "report/plan.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "base/text.hpp"
#include "report/json_forms.hpp"
#include "report/printable.hpp"

namespace keelson::report {
namespace {

struct PlanVerb {
  std::string_view word;
  TextStyle text_style;
};

// In the order in which they are listed: what deserves the closest look comes last, and stays on the screen.
constexpr std::array kPlanVerbs{PlanVerb{"unchanged", TextStyle::Dim}, PlanVerb{"create", TextStyle::Green},
                                PlanVerb{"change", TextStyle::Cyan},   PlanVerb{"skip", TextStyle::Yellow},
                                PlanVerb{"keep", TextStyle::Yellow},   PlanVerb{"migrate", TextStyle::Yellow},
                                PlanVerb{"replace", TextStyle::Red},   PlanVerb{"prune", TextStyle::Red},
                                PlanVerb{"fail", TextStyle::Red}};

std::string describe_step(const Plan& plan, std::size_t index) {
  const PlanStep& step = plan.steps[index];
  if (!step.change) return printable_line(step.label);
  return printable_line(format("{} {}", to_string(plan.changes[*step.change].object), step.milestone));
}

std::string describe_reason(const PlanStep::Wait& wait) {
  return printable_line(format("{} [{}]", wait.because, wait.rule));
}

std::string change_line(const Change& change, Style style) {
  const PlanVerb& verb = *std::ranges::find(kPlanVerbs, verb_of(change), &PlanVerb::word);
  const std::string detail =
      change.detail.empty() ? "" : style.paint(TextStyle::Dim, printable_line(": " + change.detail));
  return format("{} {}{}\n", style.paint(verb.text_style, format("{:9}", verb.word)),
                printable_line(to_string(change.object)), detail);
}

std::string chain_section(const Plan& plan, Style style) {
  if (plan.longest_chain.size() < 2) return "";
  std::string text = style.paint(TextStyle::Bold, "The longest chain of waits:") + "\n";
  for (std::size_t i = 0; i < plan.longest_chain.size(); ++i) {
    const PlanStep& step = plan.steps[plan.longest_chain[i]];
    text += format("{:3}. {}\n", i + 1, describe_step(plan, plan.longest_chain[i]));
    if (i == 0 || step.change == plan.steps[plan.longest_chain[i - 1]].change) continue;
    const auto wait = std::ranges::find(step.waits, plan.longest_chain[i - 1], &PlanStep::Wait::step);
    text +=
        format("       {}\n", style.paint(TextStyle::Dim, format("after {}: {}", i, describe_reason(*wait))));
  }
  return text + "\n";
}

std::string counts_line(const Plan& plan) {
  std::vector<std::string> counts;
  for (const PlanVerb& verb : kPlanVerbs) {
    const auto count = std::ranges::count(plan.changes, verb.word, verb_of);
    if (count > 0)
      counts.push_back(format("{} {}{}", count, verb.word == "unchanged" ? "" : "to ", verb.word));
  }
  const auto local = plan.offline ? 0 : std::ranges::count_if(plan.changes, &Change::local);
  return format("plan{}: {}{}\n", plan.offline ? " for a fresh cluster" : "", join(counts, ", "),
                local == 0 ? "" : format("; {} validated locally", local));
}

// A barrier is no object that could be asked about in turn, so its members are listed beneath it.
std::string waits_section(const Plan& plan, const PlanStep& step, Style style) {
  std::string text;
  for (const PlanStep::Wait& wait : step.waits) {
    const PlanStep& needed = plan.steps[wait.step];
    if (needed.change == step.change) continue;
    text += format("    {}\n      {}\n", describe_step(plan, wait.step),
                   style.paint(TextStyle::Dim, describe_reason(wait)));
    if (needed.change) continue;
    std::vector<std::string> members;
    members.reserve(needed.waits.size());
    for (const PlanStep::Wait& member : needed.waits) members.push_back(describe_step(plan, member.step));
    text += format("      that is: {}\n", some_of(members, 5));
  }
  return text.empty() ? text : format("  before it is {}, it waits for:\n{}", step.milestone, text);
}

Json index_or_null(const std::optional<std::size_t>& index) { return index ? Json(*index) : Json(); }

JsonObject json_of_step(const PlanStep& step) {
  JsonArray waits;
  for (const PlanStep::Wait& wait : step.waits)
    waits.emplace_back(JsonObject{{"step", wait.step}, {"rule", wait.rule}, {"because", wait.because}});
  return {{"change", index_or_null(step.change)},
          {"milestone", step.milestone},
          {"label", step.label},
          {"waits", std::move(waits)}};
}

}  // namespace

std::string_view verb_of(const Change& change) {
  if (change.refused) return "fail";
  if (change.migrates) return "migrate";
  switch (change.action) {
    case Action::Created: return "create";
    case Action::Configured: return "change";
    case Action::Replaced: return "replace";
    case Action::Pruned:
    case Action::Deleted: return "prune";
    case Action::Kept: return "keep";
    case Action::Skipped: return "skip";
    default: return "unchanged";
  }
}

std::string render_stakes(const std::vector<Change>& changes, Style style) {
  std::string kept, lost;
  for (const Change& change : changes) {
    if (verb_of(change) == "keep") kept += change_line(change, style);
    if (!change.loses.empty())
      lost += printable_line(format("{:9} {}: {}", verb_of(change), to_string(change.object), change.loses)) +
              "\n";
  }
  const auto section = [&](TextStyle text_style, std::string_view heading, const std::string& lines) {
    return lines.empty() ? lines : format("{}\n{}\n", style.paint(text_style, heading), lines);
  };
  return section(TextStyle::Yellow, "Would be kept:", kept) +
         section(TextStyle::Red, "Would be lost for good:", lost);
}

std::string render(const Plan& plan, Style style, Verbosity verbosity) {
  if (verbosity == Verbosity::Quiet) return counts_line(plan);
  std::vector<const Change*> listed;
  for (const Change& change : plan.changes) {
    if (verb_of(change) == "keep") continue;
    if (verb_of(change) != "unchanged" || verbosity == Verbosity::Verbose) listed.push_back(&change);
  }
  std::ranges::stable_sort(listed, {}, [](const Change* change) {
    return std::ranges::find(kPlanVerbs, verb_of(*change), &PlanVerb::word);
  });
  std::string text;
  for (const Change* change : listed) text += change_line(*change, style);
  return text + (text.empty() ? "" : "\n") + chain_section(plan, style) + render_stakes(plan.changes, style) +
         counts_line(plan);
}

std::string render_reasons(const Plan& plan, std::size_t change, Style style) {
  std::string waits, waiters;
  for (std::size_t index = 0; index < plan.steps.size(); ++index) {
    const PlanStep& step = plan.steps[index];
    if (step.change == change) {
      waits += waits_section(plan, step, style);
      continue;
    }
    for (const PlanStep::Wait& wait : step.waits) {
      if (plan.steps[wait.step].change != change) continue;
      const std::string reason =
          format("once this is {}: {}", plan.steps[wait.step].milestone, describe_reason(wait));
      waiters +=
          format("    {}\n      {}\n", describe_step(plan, index), style.paint(TextStyle::Dim, reason));
    }
  }
  return change_line(plan.changes[change], style) + (waits.empty() ? "  it waits for nothing\n" : waits) +
         (waiters.empty() ? "  nothing waits for it\n" : "  these wait for it:\n" + waiters);
}

JsonObject json_of(const Change& change) {
  JsonObject json{{"object", json_of(change.object)},
                  {"version", change.version},
                  {"file", change.where.file},
                  {"line", change.where.line},
                  {"action", to_string(change.action)},
                  {"migrates", change.migrates},
                  {"refused", change.refused},
                  {"local", change.local},
                  {"detail", change.detail},
                  {"component", change.component}};
  if (!change.loses.empty()) json["loses"] = change.loses;
  return json;
}

JsonArray json_of_losses(const std::vector<Change>& changes) {
  JsonArray losses;
  for (const Change& change : changes) {
    if (!change.loses.empty())
      losses.emplace_back(JsonObject{{"object", json_of(change.object)}, {"what", change.loses}});
  }
  return losses;
}

JsonObject json_of(const Plan& plan) {
  JsonArray changes, steps, chain, failures;
  for (const Change& change : plan.changes) changes.emplace_back(json_of(change));
  for (const PlanStep& step : plan.steps) steps.emplace_back(json_of_step(step));
  for (const std::size_t step : plan.longest_chain) chain.emplace_back(step);
  for (const Failure& failure : plan.outcome.failures) failures.emplace_back(json_of(failure));
  return {{"succeeded", plan.outcome.succeeded()}, {"offline", plan.offline},
          {"changes", std::move(changes)},         {"steps", std::move(steps)},
          {"longestChain", std::move(chain)},      {"diagnostics", json_of(plan.diagnostics)},
          {"failures", std::move(failures)},       {"losses", json_of_losses(plan.changes)}};
}

}  // namespace keelson::report
