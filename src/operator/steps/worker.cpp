#include "operator/steps/worker.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "operator/steps/managed_modules.hpp"

namespace keelson::modules {
namespace {

// How often hooks that come after may change the values, and so have everything run again.
constexpr int kMostReruns = 5;

Done as_done(Diagnostics errors) { return errors.empty() ? Done{} : Done{std::move(errors)}; }
Done as_done(const Result<>& result) { return result ? Done{} : Done{Diagnostics{result.error()}}; }

Done never_settles(const Module& module, std::string_view binding) {
  return Diagnostics{{.code = "values-never-settle",
                      .message = format("the {} hooks change the values every time they run", binding),
                      .where = {module.folder}}};
}

// An empty bundle is an error to the engine, and removing the app would take its PersistentVolumeClaims,
// which pruning keeps.
Result<Bundle, Diagnostics> placeholder_bundle(const Module& module) {
  if (module.content == Content::Chart) {
    return Bundle::parse(
        format("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: keelson.{}.empty}}}}", module.name));
  }
  return Diagnostics{{.code = "no-objects",
                      .message = "the module is installed, but no longer has a chart or any manifests",
                      .where = {module.folder},
                      .help = "to remove its objects, disable it"}};
}

}  // namespace

Done Worker::run(const WorkId& id, const Layout* layout, std::string& activity) {
  const Module* module = layout != nullptr ? layout->find(id.module) : nullptr;
  Apps apps{context_, id.module, [&](const std::string& object) { activity = "waiting for " + object; }};
  switch (id.step) {
    case Step::BeforeAll: return run_hooks(layout->global, {"onStartup", "beforeAll"}, activity);
    case Step::Select: return select(*layout);
    case Step::Crds: return ensure_crds(*module, apps);
    case Step::Remove: return remove(id.module, module, apps, activity);
    case Step::Install: return install(*module, apps, activity);
    case Step::Heal: return heal(id.module, apps);
    case Step::AfterAll: return after_all(layout->global, activity);
  }
  return {};
}

Done Worker::select(const Layout& layout) {
  const Flags flags = effective_flags(layout, *config_watcher_.current().config, state_.global_patch);
  Selection selection;
  for (const Module& module : layout.modules) {
    const auto flag = flags.find(module.key);
    if (flag == flags.end() || !flag->second) {
      selection.reasons[module.name] =
          format("{}Enabled is {}", module.key,
                 flag == flags.end() ? "not set in the shared values.yaml or the ConfigMap" : "false");
      continue;
    }
    Result<EnabledResult> answer = EnabledResult{.enabled = true};
    if (module.has_enabled_script) {
      // With its values file broken, the script could turn off a module that should stay.
      answer = module.problem
                   ? Result<EnabledResult>{*module.problem}
                   : context_.hooks.run_enabled_script(module, input_for(module, selection.enabled));
    }
    if (!answer) {
      answer.error().message = format("module {}: {}", module.name, answer.error().message);
      return Diagnostics{answer.error()};
    }
    if (answer->enabled) {
      selection.enabled.push_back(module.name);
    } else {
      selection.reasons[module.name] =
          format("its `enabled` script says no{}{}", answer->reason.empty() ? "" : ": ", answer->reason);
    }
  }
  take_selection(std::move(selection));
  return {};
}

// What was done for a module counts for nothing once it has been switched on or off.
void Worker::take_selection(Selection selection) {
  state_.selection = std::move(selection);
  std::erase_if(state_.attempts, [this](const auto& entry) {
    const WorkId& id = entry.first;
    return !id.module.empty() && state_.is_enabled(id.module) == (id.step == Step::Remove);
  });
  std::vector<std::string> left;
  for (auto& [name, module_state] : modules_) {
    if (name.empty() || state_.is_enabled(name)) continue;
    left.push_back(name);
    // Its delete hooks may need what its other hooks have found out.
    module_state = {.patch = state_.managed.contains(name) ? std::move(module_state.patch) : Patch{}};
  }
  for (const std::string& name : left) drift_watcher_.forget(name);
}

// Two modules with different ideas of one CRD would undo each other's work for ever.
Result<> Worker::check_crds_agree(const Module& module, const ModuleCrds& crds) {
  for (const auto& [name, module_state] : modules_) {
    const Module* other = config_watcher_.current().layout->find(name);
    if (name == module.name || other == nullptr || other->crd_stamp != module_state.crd_stamp) continue;
    for (const auto& [crd, ours] : crds.definitions) {
      const auto theirs = module_state.crds.find(crd);
      if (theirs == module_state.crds.end() || theirs->second.digest == ours.digest) continue;
      const Location& there = theirs->second.where;
      return Diagnostic{.code = "crd-conflict",
                        .message = format("module {} defines CRD {} differently, at {}:{}", name, crd,
                                          there.file, there.line),
                        .where = ours.where,
                        .help = "keep one of the two, or make them the same"};
    }
  }
  return {};
}

Done Worker::ensure_crds(const Module& module, Apps& apps) {
  auto crds = context_.client.load_crds(module);
  if (!crds) return crds.error();
  if (auto agree = check_crds_agree(module, *crds); !agree) return as_done(agree);
  modules_[module.name].crd_stamp = module.crd_stamp;
  modules_[module.name].crds = crds->definitions;
  std::set<std::string> names;
  for (const auto& [name, definition] : crds->definitions) names.insert(name);
  drift_watcher_.watch_crds({Step::Crds, module.name}, names);
  return names.empty() ? Done{} : as_done(apps.ensure_crds(std::move(crds->bundle)).errors);
}

Done Worker::install(const Module& module, Apps& apps, std::string& activity) {
  if (module.problem) return Diagnostics{*module.problem};
  if (auto valid = check_section(module, config_watcher_.current().config->section(module.key)); !valid) {
    return as_done(valid);
  }
  for (int run = 0; run < kMostReruns; ++run) {
    if (auto ran = run_hooks(module, {"onStartup", "beforeHelm"}, activity); !ran) return ran;
    const Json deployed_with = own_values(module);
    if (auto deployed = deploy(module, apps); !deployed) return deployed;
    if (auto ran = run_hooks(module, {"afterHelm"}, activity); !ran) return ran;
    if (own_values(module) == deployed_with) return {};
  }
  return never_settles(module, "afterHelm");
}

Done Worker::deploy(const Module& module, Apps& apps) {
  if (auto valid = check_values(module, own_values(module), Completeness::Whole); !valid)
    return as_done(valid);
  auto bundle = apps.render(module, input_for(module, enabled_modules()).values);
  if (!bundle) return bundle.error();
  if (!*bundle && state_.managed.contains(module.name) && state_.managed.at(module.name).has_app) {
    auto placeholder = placeholder_bundle(module);
    if (!placeholder) return placeholder.error();
    *bundle = std::move(*placeholder);
  }
  const ManagedModule record{bundle->has_value(),
                             config_watcher_.current().config->flags.contains(module.key)};
  if (auto stored = manage_module(context_, state_.managed, module.name, record); !stored) {
    return as_done(stored);
  }
  if (!*bundle) return {};

  const WorkId healing{Step::Heal, module.name};
  const int drift = state_.drift[healing];
  modules_[module.name].revision.reset();
  Applied applied = apply_and_watch(module.name, [&] { return apps.apply(std::move(**bundle)); });
  if (!applied.errors.empty()) return std::move(applied.errors);
  modules_[module.name].revision = applied.revision;
  state_.attempts[healing] = {.drift = drift, .succeeded = true};
  if (applied.changes > 0)
    announce("ModuleApplied", module.name, format("changed {}", count_of(applied.changes, "object")));
  return {};
}

// Applies, and sees to it that what was applied is watched.
Applied Worker::apply_and_watch(const std::string& name, const std::function<Applied()>& apply) {
  const Instant since = context_.loop().now();
  Applied applied = apply();
  ModuleState& module_state = modules_[name];
  if (applied.errors.empty()) module_state.kinds.clear();
  module_state.kinds.insert(applied.kinds.begin(), applied.kinds.end());
  drift_watcher_.watch_kinds({Step::Heal, name}, module_state.kinds, since);
  return applied;
}

// From the record, so it needs neither the module's files nor its hooks to work.
Done Worker::heal(const std::string& name, Apps& apps) {
  const auto app = apps.history();
  if (!app && app.error().code != "no-such-app") return Diagnostics{app.error()};
  const auto revision = app ? revision_to_restore(*app, modules_[name].revision) : std::nullopt;
  if (!revision) {
    const auto install = state_.attempts.find({Step::Install, name});
    if (install != state_.attempts.end()) install->second.succeeded = false;
    return {};
  }
  modules_[name].revision = revision;
  Applied applied = apply_and_watch(name, [&] { return apps.reapply(*revision); });
  if (applied.revision) modules_[name].revision = applied.revision;
  if (applied.changes > 0)
    announce("ModuleHealed", name, format("restored {}", count_of(applied.changes, "object")));
  return as_done(std::move(applied.errors));
}

// `module` is null if it has left the folder, and its hooks with it.
Done Worker::remove(const std::string& name, const Module* module, Apps& apps, std::string& activity) {
  const auto run_delete_hooks = [&](const std::string& binding) -> Done {
    if (module == nullptr) return {};
    if (module->problem && !module->hooks.empty()) return Diagnostics{*module->problem};
    return run_hooks(*module, {binding}, activity);
  };
  if (auto ran = run_delete_hooks("beforeDeleteHelm"); !ran) return ran;
  if (state_.managed.at(name).has_app) {
    if (auto removed = as_done(apps.remove().errors); !removed) return removed;
  }
  if (auto ran = run_delete_hooks("afterDeleteHelm"); !ran) return ran;
  if (auto released = release_module(context_, state_.managed, name); !released) return as_done(released);
  modules_.erase(name);
  announce("ModuleRemoved", name, "removed");
  return {};
}

Done Worker::after_all(const Module& global, std::string& activity) {
  const auto effect = [&] {
    const Desired& desired = config_watcher_.current();
    return std::pair{own_values(global),
                     effective_flags(*desired.layout, *desired.config, state_.global_patch)};
  };
  if (unsettled_rounds_ >= kMostReruns) {
    unsettled_rounds_ = 0;
    return never_settles(global, "afterAll");
  }
  const auto before = effect();
  Done ran = run_hooks(global, {"afterAll"}, activity);
  unsettled_rounds_ = effect() == before ? 0 : unsettled_rounds_ + 1;
  if (unsettled_rounds_ > 0) ++state_.round;
  return ran;
}

Done Worker::run_hooks(const Module& module, const std::vector<std::string>& bindings,
                       std::string& activity) {
  if (modules_[module.name].hooks_stamp != module.stamp) {
    activity = "asking the hooks for their bindings";
    auto hooks = context_.hooks.discover(module);
    if (!hooks) return Diagnostics{hooks.error()};
    modules_[module.name].hooks = std::move(*hooks);
    modules_[module.name].hooks_stamp = module.stamp;
  }
  for (const std::string& binding : bindings) {
    for (const Hook& hook : hooks_for(modules_[module.name].hooks, binding)) {
      const bool runs_once = binding == "onStartup";
      if (runs_once && modules_[module.name].started.contains(hook.file)) continue;
      activity = format("running {} for {}", hook.file, binding);
      const auto output = context_.hooks.run(module, hook, binding, input_for(module, enabled_modules()));
      if (!output) return Diagnostics{output.error()};
      if (auto taken = take_output(module, hook, *output); !taken) return as_done(taken);
      if (runs_once) modules_[module.name].started.insert(hook.file);
    }
  }
  activity.clear();
  return {};
}

// A patch that breaks the schema is not kept.
Result<> Worker::take_output(const Module& module, const Hook& hook, const HookOutput& output) {
  Result<> taken = output.config_values.empty() ? Result<>{} : save_config(module, output.config_values);
  Patch patch = patch_of(module);
  extend_patch(patch, output.values);
  if (taken && !output.values.empty()) {
    taken = check_values(module, values_of(module, *config_watcher_.current().config, patch),
                         Completeness::Partial);
  }
  if (taken) patch_of(module) = std::move(patch);
  if (!taken) taken.error().message = format("after {}: {}", hook.file, taken.error().message);
  return taken;
}

Result<> Worker::save_config(const Module& module, const Patch& patch) {
  // A new ConfigMap in place of a lost one would disable all that the lost one enabled.
  const auto needs_config_map = [](const auto& entry) { return entry.second.enabled_by_config_map; };
  if (!config_watcher_.current().has_config_map && std::ranges::any_of(state_.managed, needs_config_map)) {
    return Diagnostic{.code = "bad-config-map",
                      .message = format("ConfigMap {} has been deleted", context_.options.config_map),
                      .help = "create it again; an empty one resets everything"};
  }
  return config_watcher_.save(module, patch);
}

Patch& Worker::patch_of(const Module& module) {
  return module.name.empty() ? state_.global_patch : modules_[module.name].patch;
}

Json Worker::own_values(const Module& module) {
  return values_of(module, *config_watcher_.current().config, patch_of(module));
}

HookInput Worker::input_for(const Module& module, const std::vector<std::string>& enabled) {
  const Desired& desired = config_watcher_.current();
  JsonObject values, config_values;
  for (const Module* section : {&desired.layout->global, &module}) {
    values[section->key] = own_values(*section);
    config_values[section->key] = desired.config->section(section->key);
  }
  make_at(values["global"], "enabledModules") = to_array(enabled);
  return {std::move(values), std::move(config_values)};
}

std::vector<std::string> Worker::enabled_modules() const {
  return state_.selection ? state_.selection->enabled : std::vector<std::string>{};
}

void Worker::announce(std::string_view reason, const std::string& module, std::string_view what) {
  const std::string message = format("module {}: {}", module, what);
  context_.journal.info(message, {{"module", module}});
  context_.journal.event(Severity::Note, reason, message);
}

}  // namespace keelson::modules
