#include "report/diff_comment.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "report/diagnostics.hpp"
#include "report/diff.hpp"
#include "report/diff_overview.hpp"
#include "report/markdown.hpp"
#include "report/plan.hpp"
#include "report/printable.hpp"

namespace keelson::report {
namespace {

// In the order in which a reviewer should meet them.
constexpr std::array<std::string_view, 5> kCommentVerbs{"prune", "replace", "migrate", "change", "create"};

// In bytes. Together they leave most of a comment for the diffs.
constexpr std::size_t kRoomForLosses = 15'000, kRoomForErrors = 6000, kRoomForTable = 6000,
                      kRoomForList = 1500;
constexpr std::size_t kLeastRoomForObject = 1200, kLeastRoomForFold = 2 * kLeastRoomForObject;
constexpr std::size_t kLongestCommentLine = 300, kFieldsListed = 20;

using Differences = std::vector<const Difference*>;

std::string clipped(std::string_view text) { return fit(printable_line(text), kLongestCommentLine); }

// As many of the pieces as fit together with `rest`, which gives the number of the others.
std::string as_many_as_fit(const std::vector<std::string>& pieces, std::size_t room, std::string_view rest) {
  if (std::string all = join(pieces, ""); all.size() <= room) return all;
  std::string text;
  std::size_t shown = 0;
  const auto closing = [&] { return format(fmt::runtime(rest), pieces.size() - shown); };
  while (text.size() + pieces[shown].size() + closing().size() <= room) text += pieces[shown++];
  return text + closing();
}

std::string first_lines(std::string_view text, std::size_t room) {
  std::vector<std::string> lines;
  for (const std::string_view line : split(text, '\n')) {
    if (!line.empty()) lines.push_back(fit(line, kLongestCommentLine) + "\n");
  }
  return as_many_as_fit(lines, room, "# ... and {} more lines\n");
}

// The most that each may have, if the small get all they want and the large share the rest.
std::size_t fair_share(std::vector<std::size_t> wants, std::size_t room) {
  std::ranges::sort(wants);
  for (std::size_t i = 0; i < wants.size(); room -= wants[i++]) {
    if (const std::size_t share = room / (wants.size() - i); wants[i] > share) return share;
  }
  return kLongestComment;
}

auto count_with(const Differences& differences, std::string_view verb) {
  return std::ranges::count(differences, verb, [](const Difference* one) { return verb_of(one->change); });
}

std::string counts_of(const Differences& differences) {
  std::vector<std::string> counts;
  for (const std::string_view verb : kCommentVerbs) {
    if (const auto count = count_with(differences, verb); count > 0)
      counts.push_back(format("{} to {}", count, verb));
  }
  return join(counts, ", ");
}

std::string comment_heading(const Diff& diff, const Differences& all) {
  std::string subject = diff.app.name.empty()
                            ? "Changes"
                            : "Changes to " + code_span(clipped(diff.app.ns + "/" + diff.app.name));
  if (!diff.app.environment.empty()) subject += " in " + code_span(clipped(diff.app.environment));
  std::vector<std::string> facts;
  if (!all.empty()) facts.push_back(format("**{}**", counts_of(all)));
  if (all.empty() && diff.outcome.succeeded()) facts.emplace_back("**No changes**");
  if (!diff.outcome.succeeded()) facts.emplace_back("**The apply would be refused**");
  if (diff.unchanged > 0) facts.push_back(format("{} unchanged", diff.unchanged));
  if (diff.revision) facts.push_back(format("from revision {}", *diff.revision));
  if (!diff.rollback.empty()) facts.push_back("a " + markdown_text(clipped(diff.rollback)));
  return format("### {}\n\n{}.\n\n", subject, join(facts, "; "));
}

std::string errors_part(const Outcome& outcome) {
  std::string errors;
  for (const Failure& failure : outcome.failures) errors += render(failure);
  return errors.empty() ? errors : code_block("text", first_lines(errors, kRoomForErrors)) + "\n";
}

std::string list_item(std::string_view start, const Change& change, std::string_view more) {
  return format("{}{}{}{}\n", start, code_span(clipped(to_string(change.object))), more.empty() ? "" : ": ",
                markdown_text(clipped(more)));
}

std::string losses_part(const Diff& diff, const Differences& all) {
  std::vector<std::string> items;
  for (const Difference* one : all) {
    if (!one->change.loses.empty())
      items.push_back(list_item(format("> - {} ", verb_of(one->change)), one->change, one->change.loses));
  }
  if (items.empty())
    return all.empty() || !diff.outcome.succeeded() ? "" : "Nothing would be lost for good.\n\n";
  return format("> **⚠️ Would be lost for good**\n>\n{}\n",
                as_many_as_fit(items, kRoomForLosses, "> - and {} more\n"));
}

std::string removals_part(const Diff& diff, const Differences& all) {
  std::vector<std::string> going, kept;
  for (const Difference* one : all) {
    const std::string_view verb = verb_of(one->change);
    if (one->change.loses.empty() && verb != "change" && verb != "create")
      going.push_back(list_item(format("- {} ", verb), one->change, one->change.detail));
  }
  kept.reserve(diff.kept.size());
  for (const Change& change : diff.kept) kept.push_back(list_item("- keep ", change, change.detail));
  const std::string items = as_many_as_fit(going, kRoomForList / 2, "- and {} more, in the diffs below\n") +
                            as_many_as_fit(kept, kRoomForList / 2, "- keep {} more\n");
  return items.empty() ? items : items + "\n";
}

std::string chart_cell(const Diff& diff, const std::string& component) {
  std::vector<std::string> charts;
  for (const ChartChange& one : diff.charts) {
    if (one.component != component) continue;
    const std::string version = one.before == one.after ? one.after
                                : one.before.empty()    ? one.after + " (new)"
                                : one.after.empty()     ? one.before + " (removed)"
                                                        : format("{} → {}", one.before, one.after);
    charts.push_back(format("{} {}", one.chart, version));
  }
  return markdown_text(clipped(some_of(charts)));
}

std::string title_of(const std::string& component, bool is_alone) {
  if (component.empty()) return is_alone ? "All objects" : "Other objects";
  return markdown_text(clipped(component));
}

std::string components_part(const Diff& diff, const std::map<std::string, Differences>& components) {
  if (components.empty() || (components.size() == 1 && diff.charts.empty())) return "";
  std::vector<std::string> rows;
  rows.reserve(components.size());
  for (const auto& [name, differences] : components) {
    rows.push_back(format("| {} | {} | {} |\n", title_of(name, components.size() == 1),
                          chart_cell(diff, name), counts_of(differences)));
  }
  return format("| Component | Chart | Objects |\n|---|---|---|\n{}\n",
                as_many_as_fit(rows, kRoomForTable, "| and {} more | | |\n"));
}

struct Fold {
  std::string summary;
  std::vector<std::string> diffs;  // One for each object.

  std::string within(std::size_t room) const {
    std::vector<std::size_t> wants;
    wants.reserve(diffs.size());
    for (const std::string& one : diffs) wants.push_back(one.size());
    const std::size_t share = std::max(fair_share(wants, room), kLeastRoomForObject);
    std::vector<std::string> pieces;
    pieces.reserve(diffs.size());
    for (const std::string& one : diffs) pieces.push_back(first_lines(one, share));
    return format(
        "<details><summary>{}</summary>\n\n{}\n</details>\n\n", summary,
        code_block("diff", as_many_as_fit(pieces, room,
                                          "# ... and {} more objects: `keelson diff` shows them all\n")));
  }
};

Fold fold_of(const std::string& title, const Differences& differences) {
  Fold fold{format("<b>{}</b>: {}", title, counts_of(differences))};
  for (const Difference* one : differences)
    fold.diffs.push_back(format("{}\n{}", headline_of(one->change), unified_hunks(one->before, one->after)));
  return fold;
}

std::string folds_part(const std::map<std::string, Differences>& components, std::size_t room) {
  constexpr std::size_t kAroundAFold = 400;
  std::vector<Fold> folds;
  std::vector<std::size_t> wants;
  for (const auto& [name, differences] : components) {
    folds.push_back(fold_of(title_of(name, components.size() == 1), differences));
    wants.push_back(kAroundAFold);
    for (const std::string& one : folds.back().diffs) wants.back() += one.size();
  }
  // A few folds that show something are of more use than many that are empty.
  const std::size_t share = std::min(std::max(fair_share(wants, room), kLeastRoomForFold), room);
  std::vector<std::string> pieces;
  for (const Fold& fold : folds) {
    // Its fence may be longer than was allowed for.
    std::size_t inner = share - std::min(share, kAroundAFold);
    std::string piece = fold.within(inner);
    for (; piece.size() > share && inner > 0; piece = fold.within(inner)) inner /= 2;
    pieces.push_back(std::move(piece));
  }
  return as_many_as_fit(pieces, room, "And {} more components: `keelson diff` shows them all.\n");
}

}  // namespace

std::string markdown_of(const Diff& diff) {
  constexpr std::size_t kClosingLine = 100;
  Differences all;
  for (const Difference& difference : diff.differences) all.push_back(&difference);
  std::ranges::stable_sort(all, {}, [](const Difference* one) {
    return std::pair{one->change.loses.empty(), std::ranges::find(kCommentVerbs, verb_of(one->change))};
  });
  std::map<std::string, Differences> components;
  for (const Difference* one : all) components[one->change.component].push_back(one);
  const std::string fields = render_changed_fields(diff.differences, kFieldsListed);
  const std::string text =
      comment_heading(diff, all) + errors_part(diff.outcome) + losses_part(diff, all) +
      components_part(diff, components) + removals_part(diff, all) +
      (fields.empty() ? "" : code_block("text", first_lines(fields, kRoomForTable)) + "\n");
  return text + folds_part(components, kLongestComment - kClosingLine -
                                           std::min(text.size(), kLongestComment - kClosingLine));
}

}  // namespace keelson::report
