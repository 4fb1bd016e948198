#include "sources/stack/components.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "base/text.hpp"
#include "ownership/unknown_names.hpp"

namespace keelson::sources {
namespace {

class NeedsWalk {
 public:
  explicit NeedsWalk(const std::vector<Source>& sources) : sources_(sources), is_seen_(sources.size()) {
    for (std::size_t i = 0; i < sources.size(); ++i) {
      const std::string& name = sources[i].name;
      if (!name.empty() && !by_name_.try_emplace(name, i).second)
        mistakes_.push_back({i, {}, format("two components are named `{}`", name), "rename one of them"});
    }
    for (std::size_t i = 0; i < sources.size(); ++i) walk_from(i);
  }

  std::vector<ComponentMistake> mistakes() && { return std::move(mistakes_); }

 private:
  struct Step {
    std::size_t source = 0, next_need = 0;
  };

  void walk_from(std::size_t start) {
    enter(start);
    while (!way_.empty()) {
      const std::size_t source = way_.back().source, need = way_.back().next_need++;
      if (need == sources_[source].needs.size()) {
        way_.pop_back();
      } else {
        follow(source, need);
      }
    }
  }

  void enter(std::size_t source) {
    if (!is_seen_[source]) way_.push_back({source});
    is_seen_[source] = true;
  }

  void follow(std::size_t source, std::size_t need) {
    const std::string& name = sources_[source].needs[need];
    const auto needed = by_name_.find(name);
    if (needed == by_name_.end()) {
      Diagnostic unknown = ownership::no_such_component(name, component_names(sources_));
      return mistakes_.push_back({source, need, std::move(unknown.message), std::move(unknown.help)});
    }
    std::string cycle;
    for (auto step = std::ranges::find(way_, needed->second, &Step::source); step != way_.end(); ++step)
      cycle += sources_[step->source].name + " needs ";
    if (cycle.empty()) return enter(needed->second);
    mistakes_.push_back(
        {source, need, format("`needs` go round in a cycle: {}{}", cycle, name), "take one of them out"});
  }

  const std::vector<Source>& sources_;
  std::map<std::string, std::size_t> by_name_;
  std::vector<bool> is_seen_;
  std::vector<Step> way_;
  std::vector<ComponentMistake> mistakes_;
};

}  // namespace

std::vector<std::string> component_names(const std::vector<Source>& sources) {
  std::vector<std::string> names;
  for (const Source& source : sources) {
    if (!source.name.empty()) names.push_back(source.name);
  }
  return names;
}

std::vector<ComponentMistake> check_components(const std::vector<Source>& sources) {
  return NeedsWalk{sources}.mistakes();
}

}  // namespace keelson::sources
