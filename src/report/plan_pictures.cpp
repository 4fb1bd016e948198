#include <cctype>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "report/plan.hpp"
#include "report/printable.hpp"

namespace keelson::report {
namespace {

// A plan with each object's steps drawn as one node.
struct Picture {
  struct Node {
    std::string id, heading, name;
    std::string_view verb;  // Empty for a barrier.
  };
  struct Arrow {
    std::vector<std::string> rules;
    bool is_on_chain = false;
  };

  std::map<std::string, std::vector<Node>> namespaces;
  std::map<std::pair<std::string, std::string>, Arrow> arrows;  // From what is needed to what waits.
};

Picture picture_of(const Plan& plan) {
  const auto id_of = [&](std::size_t step) {
    const auto change = plan.steps[step].change;
    return change ? format("o{}", *change) : format("b{}", step);
  };
  Picture picture;
  for (std::size_t i = 0; i < plan.changes.size(); ++i) {
    const ObjectKey& key = plan.changes[i].object;
    const std::string_view verb = verb_of(plan.changes[i]);
    picture.namespaces[key.ns].push_back({format("o{}", i), format("{} {}", verb, key.kind), key.name, verb});
  }
  for (std::size_t i = 0; i < plan.steps.size(); ++i) {
    if (!plan.steps[i].change) picture.namespaces[""].push_back({id_of(i), "barrier", plan.steps[i].label});
    for (const PlanStep::Wait& wait : plan.steps[i].waits) {
      if (id_of(wait.step) == id_of(i)) continue;
      auto& rules = picture.arrows[{id_of(wait.step), id_of(i)}].rules;
      if (!includes(rules, wait.rule)) rules.push_back(wait.rule);
    }
  }
  for (std::size_t i = 1; i < plan.longest_chain.size(); ++i) {
    const auto arrow = picture.arrows.find({id_of(plan.longest_chain[i - 1]), id_of(plan.longest_chain[i])});
    if (arrow != picture.arrows.end()) arrow->second.is_on_chain = true;
  }
  return picture;
}

std::string_view fill_for(std::string_view verb) {
  if (verb == "create") return "#d9f2dd";
  if (verb == "change") return "#dbe9fd";
  if (verb == "replace" || verb == "prune" || verb == "fail") return "#fbdcdc";
  return verb.empty() || verb == "unchanged" ? "#eeeeee" : "#fdf0cd";
}

// Graphviz reads backslash codes and HTML entities even between quotes.
std::string dot_text(std::string_view text) {
  std::string escaped;
  for (const char c : printable_line(text)) {
    if (c == '"' || c == '\\') escaped += '\\';
    escaped += c;
    if (c == '&') escaped += "amp;";
  }
  return escaped;
}

// Mermaid reads HTML, Markdown, icons and directives even between quotes.
std::string mermaid_text(std::string_view text) {
  std::string escaped;
  for (const unsigned char c : printable_line(text)) {
    if (c >= 0x80 || std::isalnum(c) != 0 || c == ' ' || c == '-' || c == '.' || c == ',') {
      escaped += static_cast<char>(c);
    } else {
      escaped += format("#{};", static_cast<int>(c));
    }
    // It finds icons and formulas even after decoding. A space of no width breaks them up.
    if (c == '$' || escaped.ends_with("#58;fa")) escaped += "#8203;";
  }
  return escaped;
}

}  // namespace

std::string dot_of(const Plan& plan) {
  const Picture picture = picture_of(plan);
  // By default dot ranks each cluster apart, and may then fail on arrows that leave one and come back.
  std::string text =
      "digraph plan {\n  rankdir=LR;\n  newrank=true;\n  fontname=sans;\n  node [shape=box, "
      "style=\"filled,rounded\", "
      "fontname=sans];\n"
      "  edge [fontname=sans, fontsize=10];\n";
  std::size_t clusters = 0;
  for (const auto& [ns, nodes] : picture.namespaces) {
    if (!ns.empty())
      text += format("  subgraph cluster_{} {{\n    label=\"{}\";\n", clusters++, dot_text(ns));
    for (const Picture::Node& node : nodes) {
      text += format("{}{} [label=\"{}\\n{}\", fillcolor=\"{}\"];\n", ns.empty() ? "  " : "    ", node.id,
                     dot_text(node.heading), dot_text(node.name), fill_for(node.verb));
    }
    if (!ns.empty()) text += "  }\n";
  }
  for (const auto& [ends, arrow] : picture.arrows) {
    text += format("  {} -> {} [label=\"{}\"{}];\n", ends.first, ends.second,
                   dot_text(join(arrow.rules, ", ")), arrow.is_on_chain ? ", penwidth=3" : "");
  }
  return text + "}\n";
}

std::string mermaid_of(const Plan& plan) {
  const Picture picture = picture_of(plan);
  std::string text = "flowchart LR\n";
  std::size_t clusters = 0;
  std::set<std::string_view> verbs;
  for (const auto& [ns, nodes] : picture.namespaces) {
    if (!ns.empty()) text += format("  subgraph n{}[\"{}\"]\n", clusters++, mermaid_text(ns));
    for (const Picture::Node& node : nodes) {
      text +=
          format("{}{}[\"{}<br>{}\"]{}{}\n", ns.empty() ? "  " : "    ", node.id, mermaid_text(node.heading),
                 mermaid_text(node.name), node.verb.empty() ? "" : ":::", node.verb);
      if (!node.verb.empty()) verbs.insert(node.verb);
    }
    if (!ns.empty()) text += "  end\n";
  }
  for (const auto& [ends, arrow] : picture.arrows) {
    text += format("  {} {}|\"{}\"| {}\n", ends.first, arrow.is_on_chain ? "==>" : "-->",
                   mermaid_text(join(arrow.rules, ", ")), ends.second);
  }
  for (const std::string_view verb : verbs)
    text += format("  classDef {} fill:{},color:#000\n", verb, fill_for(verb));
  return text;
}

}  // namespace keelson::report
