#include "operator/bindings/contexts.hpp"

#include <numeric>
#include <set>

#include "base/text.hpp"

namespace keelson::modules {
namespace {

class ContextWriter {
 public:
  ContextWriter(const Hook& hook, const Snapshots& snapshots) : hook_(hook), snapshots_(snapshots) {}

  void add_lifecycle(std::string_view binding) {
    open(binding);
    std::vector<std::size_t> all(hook_.watches.size());
    std::iota(all.begin(), all.end(), 0);
    if (binding != "onStartup") add_snapshots(all);
    text_ += '}';
  }

  void add(const Trigger& trigger) {
    const bool is_scheduled = trigger.type == Trigger::Type::Schedule;
    const Binding& binding = is_scheduled ? static_cast<const Binding&>(hook_.schedules.at(trigger.binding))
                                          : hook_.watches.at(trigger.binding);
    open(binding.name);
    if (!binding.group.empty()) {
      add_text("type", "Group");
      add_text("groupName", binding.group);
    } else if (is_scheduled) {
      add_text("type", "Schedule");
    } else if (trigger.type == Trigger::Type::Synchronization) {
      add_text("type", "Synchronization");
      text_ += R"(,"objects":)";
      add_items(trigger.binding);
    } else {
      add_text("type", "Event");
      add_text("watchEvent", to_string(trigger.event.type));
      if (const std::string members = members_of(trigger.event.item); !members.empty())
        text_ += "," + members;
    }
    if (!binding.snapshots.empty()) add_snapshots(binding.snapshots);
    text_ += '}';
  }

  std::size_t size() const { return text_.size(); }
  std::string finish() && { return std::move(text_ += ']'); }

 private:
  static std::string quoted(std::string_view text) { return to_json(Json(text)); }

  void open(std::string_view binding) {
    text_ += format(R"({}{{"binding":{})", text_.size() > 1 ? "," : "", quoted(binding));
  }

  void add_text(std::string_view key, std::string_view value) {
    text_ += format(R"(,"{}":{})", key, quoted(value));
  }

  void add_items(std::size_t watch) {
    if (watch < snapshots_.size()) return snapshots_[watch]->write(text_);
    text_ += "[]";
  }

  // Of several bindings with one name, the first counts.
  void add_snapshots(const std::vector<std::size_t>& watches) {
    text_ += R"(,"snapshots":{)";
    std::set<std::string_view> names;
    for (const std::size_t watch : watches) {
      const std::string& name = hook_.watches.at(watch).name;
      if (!names.insert(name).second) continue;
      text_ += format("{}{}:", names.size() > 1 ? "," : "", quoted(name));
      add_items(watch);
    }
    text_ += '}';
  }

  const Hook& hook_;
  const Snapshots& snapshots_;
  std::string text_ = "[";
};

}  // namespace

std::string lifecycle_contexts(const Hook& hook, const Snapshots& snapshots, std::string_view binding) {
  ContextWriter writer{hook, snapshots};
  writer.add_lifecycle(binding);
  return std::move(writer).finish();
}

Contexts binding_contexts(const Hook& hook, const Snapshots& snapshots, std::span<const Trigger> triggers,
                          std::size_t size_limit) {
  ContextWriter writer{hook, snapshots};
  std::size_t count = 0;
  while (count < triggers.size() && (count == 0 || writer.size() <= size_limit))
    writer.add(triggers[count++]);
  return {std::move(writer).finish(), count};
}

}  // namespace keelson::modules
