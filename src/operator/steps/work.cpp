#include "operator/steps/work.hpp"

#include <algorithm>
#include <limits>

#include "base/encoding.hpp"
#include "base/text.hpp"

namespace keelson::modules {
namespace {

std::string stamp_of(const Flags& flags) {
  std::string stamp;
  for (const auto& [key, is_on] : flags) stamp += format("{}={},", key, is_on);
  return stamp;
}

// Each stage adds its work, and says what later stages must wait for.
class WorkListBuilder {
 public:
  WorkListBuilder(const Desired& desired, const ReconcileState& state) : desired_(desired), state_(state) {}

  std::vector<WorkItem> run() && {
    if (!desired_.layout || desired_.layout_problem) hold("a readable modules folder");
    if (!desired_.config) hold("a usable ConfigMap");
    if (desired_.layout && desired_.config) {
      add_selection();
    } else {
      add({Step::BeforeAll}, "", held_by_);
    }
    if (state_.selection) {
      add_crds();
      add_removals();
      add_installs();
      add({Step::AfterAll}, round_ + join(state_.selection->enabled, ","), held_by_);
    }
    add_healing();
    return std::move(items_);
  }

 private:
  void hold(const std::string& reason) {
    if (held_by_.empty()) held_by_ = reason;
  }

  int drift_of(const WorkId& id) const {
    const auto found = state_.drift.find(id);
    return found != state_.drift.end() ? found->second : 0;
  }

  bool has_succeeded(const WorkId& id, const std::string& input) const {
    const auto last = state_.attempts.find(id);
    return last != state_.attempts.end() && last->second.succeeded && last->second.input == input;
  }

  // False if it is done already.
  bool add(const WorkId& id, const std::string& input, const std::string& waits_for) {
    const bool is_done = has_succeeded(id, input) && state_.attempts.at(id).drift == drift_of(id);
    if (!is_done) items_.push_back({id, input, drift_of(id), waits_for});
    return !is_done;
  }

  bool has_failed(const WorkItem& item) const { return state_.failure_of(item) != nullptr; }

  // Listed, with nothing in its way.
  bool can_start(const WorkId& id) const {
    const auto item = std::ranges::find(items_, id, &WorkItem::id);
    return item != items_.end() && item->waits_for.empty() && !has_failed(*item);
  }

  void add_selection() {
    const Layout& layout = *desired_.layout;
    const Config& config = *desired_.config;
    round_ = short_digest(format("{} {} {} {} {}", layout.global.stamp, config.edits_of(layout.global.key),
                                 stamp_of(layout.flags), stamp_of(config.flags), state_.round));
    if (add({Step::BeforeAll}, round_, held_by_)) hold("the global hooks");

    shared_ = short_digest(to_canonical_json(values_of(layout.global, config, state_.global_patch)));
    std::string all = layout.stamp + shared_ + stamp_of(effective_flags(layout, config, state_.global_patch));
    for (const auto& [key, edits] : config.edits) all += format("{}={},", key, edits);
    if (add({Step::Select}, short_digest(all), held_by_)) hold("the list of enabled modules");

    if (!state_.selection) return;
    shared_ = short_digest(shared_ + join(state_.selection->enabled, ","));
    for (const Module& module : layout.modules) {
      if (state_.is_enabled(module.name)) enabled_.push_back(&module);
    }
  }

  void add_crds() {
    std::vector<std::string> pending, broken;
    for (const Module* module : enabled_) {
      if (module->crd_files.empty() && !module->crd_problem) continue;
      // Restoring what was there before need not wait for a selection that may keep failing.
      const WorkId id{Step::Crds, module->name};
      const auto last = state_.attempts.find(id);
      const bool restores = last != state_.attempts.end() && last->second.input == module->crd_stamp;
      if (!add(id, module->crd_stamp, restores && !can_start({Step::Select}) ? "" : held_by_)) continue;
      (has_failed(items_.back()) ? broken : pending).push_back(module->name);
    }
    // Removals go on in spite of a broken CRD: it is modules starting that need them.
    if (!pending.empty()) hold("the CRDs of " + some_of(pending));
    if (!broken.empty()) broken_crds_ = "the broken CRDs of " + some_of(broken);
  }

  // Later modules go first, since they may need earlier ones to release their objects.
  void add_removals() {
    std::multimap<long long, std::string, std::greater<>> leaving;
    for (const auto& [name, record] : state_.managed) {
      if (state_.is_enabled(name)) continue;
      const Module* module = desired_.layout->find(name);
      leaving.emplace(module != nullptr ? module->order : std::numeric_limits<long long>::max(), name);
    }
    for (const auto& [order, name] : leaving) {
      // A ConfigMap that is lost must not take its modules with it.
      const bool is_in_doubt = state_.managed.at(name).enabled_by_config_map && !desired_.has_config_map;
      items_.push_back({.id = {Step::Remove, name},
                        .waits_for = is_in_doubt ? "the ConfigMap that enabled it to exist" : held_by_});
      if (!is_in_doubt && !has_failed(items_.back())) hold("the removal of " + name);
    }
  }

  void add_installs() {
    hold(broken_crds_);
    std::vector<std::string> unfinished;
    for (std::size_t i = 0; i < enabled_.size(); ++i) {
      const Module& module = *enabled_[i];
      const WorkId id{Step::Install, module.name};
      const auto input = format("{} {} {} {}", module.stamp, desired_.config->edits_of(module.key), shared_,
                                desired_.config->under_maintenance.contains(module.key));
      // A module whose hooks keep changing its values would otherwise hold up the later ones for ever.
      if (add(id, input, held_by_) && !has_succeeded(id, input)) unfinished.push_back(module.name);
      const bool ends_its_order = i + 1 == enabled_.size() || enabled_[i + 1]->order != module.order;
      if (ends_its_order && !unfinished.empty()) hold("module " + some_of(unfinished));
    }
  }

  // Healing waits for no other module.
  void add_healing() {
    const bool is_stuck =
        desired_.layout_problem || (desired_.config_problem && !desired_.config) ||
        std::ranges::any_of(items_, [this](const WorkItem& item) { return has_failed(item); });
    for (const auto& [name, record] : state_.managed) {
      const WorkId id{Step::Heal, name};
      if (!record.has_app || (state_.selection && !state_.is_enabled(name))) continue;
      const bool is_left_alone = desired_.config
                                     ? desired_.config->under_maintenance.contains(values_key(name))
                                     : record.under_maintenance;
      if (is_left_alone || can_start({Step::Install, name})) continue;
      // After a restart its install will look at it soon enough, unless something is in the way.
      if (!state_.attempts.contains(id) && !is_stuck) continue;
      add(id, "", can_start({Step::Crds, name}) ? "its CRDs" : "");
    }
  }

  const Desired& desired_;
  const ReconcileState& state_;
  std::vector<const Module*> enabled_;
  std::string round_;   // What makes the global hooks run again.
  std::string shared_;  // What makes every module run again.
  std::string held_by_, broken_crds_;
  std::vector<WorkItem> items_;
};

}  // namespace

std::string_view to_string(Step step) {
  switch (step) {
    case Step::BeforeAll: return "before-all";
    case Step::Select: return "select";
    case Step::Crds: return "crds";
    case Step::Remove: return "remove";
    case Step::Install: return "install";
    case Step::Heal: return "heal";
    case Step::AfterAll: return "after-all";
  }
  return {};
}

bool ReconcileState::is_enabled(const std::string& module) const {
  return selection && includes(selection->enabled, module);
}

const Attempt* ReconcileState::failure_of(const WorkItem& item) const {
  const auto last = attempts.find(item.id);
  const bool failed =
      last != attempts.end() && last->second.input == item.input && !last->second.errors.empty();
  return failed ? &last->second : nullptr;
}

std::vector<WorkItem> derive_work(const Desired& desired, const ReconcileState& state) {
  return WorkListBuilder{desired, state}.run();
}

}  // namespace keelson::modules
