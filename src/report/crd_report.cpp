#include "report/crd_report.hpp"

#include <map>
#include <vector>

#include "base/text.hpp"
#include "report/json_forms.hpp"
#include "report/printable.hpp"

namespace keelson::report {
namespace {

// Changes that hurt nobody, but that a reader would not want to miss.
bool is_noteworthy(const CrdChange& change) {
  return change.risk != Risk::Harmless || change.path.empty() || change.type == "default-changed" ||
         change.type == "map-type-changed" || change.type == "embedding-changed" ||
         change.type == "default-changed";
}

std::string change_line(const CrdChange& change, Style style) {
  const auto [label, text_style] = change.risk == Risk::LosesData ? std::pair{"loses data", TextStyle::Red}
                                   : change.risk == Risk::MayReject
                                       ? std::pair{"may reject", TextStyle::Yellow}
                                       : std::pair{"harmless  ", TextStyle::Dim};
  return format("  {}  {}\n", style.paint(text_style, label), printable_line(to_string(change)));
}

std::string crd_section(const CrdReport::Entry& crd, Style style, Verbosity verbosity) {
  std::string text = style.paint(TextStyle::Bold, printable_line(crd.name)) + "\n";
  std::size_t folded = 0;
  for (const CrdChange& change : crd.changes) {
    if (verbosity == Verbosity::Verbose || is_noteworthy(change)) {
      text += change_line(change, style);
    } else {
      ++folded;
    }
  }
  if (folded == 0) return text;
  const std::string rest = count_of(folded, folded == crd.changes.size() ? "change" : "more change");
  return text + style.paint(TextStyle::Dim, format("  harmless    {}, which -v lists", rest)) + "\n";
}

}  // namespace

std::string render(const CrdReport& report, Style style, Verbosity verbosity) {
  std::string text;
  std::size_t changed = 0;
  std::map<Risk, std::size_t> counts;
  for (const auto& crd : report.crds) {
    if (crd.changes.empty()) continue;
    ++changed;
    for (const CrdChange& change : crd.changes) ++counts[change.risk];
    if (verbosity != Verbosity::Quiet) text += crd_section(crd, style, verbosity) + "\n";
  }
  if (changed == 0) return format("{} compared: no changes\n", count_of(report.crds.size(), "CRD"));
  return text + format("{} of {} changed: {} losing data, {} that may reject, {} harmless\n", changed,
                       count_of(report.crds.size(), "CRD"), count_of(counts[Risk::LosesData], "change"),
                       counts[Risk::MayReject], counts[Risk::Harmless]);
}

JsonObject json_of(const CrdReport& report) {
  JsonArray crds;
  for (const auto& crd : report.crds) {
    JsonArray changes;
    for (const CrdChange& change : crd.changes) {
      changes.push_back(JsonObject{{"risk", to_string(change.risk)},
                                   {"type", change.type},
                                   {"versions", to_array(change.versions)},
                                   {"path", change.path},
                                   {"message", change.message}});
    }
    crds.push_back(JsonObject{{"name", crd.name}, {"changes", std::move(changes)}});
  }
  return {
      {"breaking", report.breaking}, {"crds", std::move(crds)}, {"diagnostics", json_of(report.diagnostics)}};
}

}  // namespace keelson::report
