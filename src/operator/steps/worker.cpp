#include "operator/steps/worker.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "client/state.hpp"
#include "operator/steps/managed_modules.hpp"

namespace keelson::modules {
namespace {

// How often hooks that come after may change the values, and so have everything run again.
constexpr int kMostReruns = 5;

Done never_settles(const Module& module, std::string_view binding) {
  return Diagnostics{{.code = "values-never-settle",
                      .message = format("the {} hooks change the values every time they run", binding),
                      .where = {module.folder}}};
}

// An empty bundle is an error to the engine, and removing the app would take its PersistentVolumeClaims,
// which pruning keeps.
Result<Bundle, Diagnostics> placeholder_bundle(const Module& module) {
  if (module.is_chart()) {
    return Bundle::parse(
        format("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: keelson.{}.empty}}}}", module.name));
  }
  return Diagnostics{{.code = "no-objects",
                      .message = "the module is installed, but no longer has a chart or any manifests",
                      .where = {module.folder},
                      .help = "to remove its objects, disable it"}};
}

std::string why_not_flagged(const Module& module, const Flags& flags) {
  if (flags.contains(module.key)) return module.key + "Enabled is false";
  return format("{}Enabled is not set in the shared values.yaml or the ConfigMap{}", module.key,
                module.has_own_flag ? "; the module's own values.yaml does not count" : "");
}

Result<bool> has_been_deployed(Apps& apps) {
  const auto app = apps.history();
  if (!app) return app.error().code == "no-such-app" ? Result<bool>{false} : app.error();
  return std::ranges::count(app->revisions, AppState::Deployed, &AppRevision::state) > 0;
}

}  // namespace

Done Worker::run(const WorkId& id, const Layout* layout, std::string& activity) {
  const Module* module = layout != nullptr ? layout->find(id.module) : nullptr;
  Apps apps{context_, id.module, [&](const std::string& object) { activity = "waiting for " + object; }};
  const auto alone = [&](const std::function<Done()>& step) {
    return dispatcher().excluding_main_queue(id.module, step);
  };
  switch (id.step) {
    case Step::BeforeAll: return alone([&] { return before_all(layout->global, activity); });
    case Step::Select: return select(*layout);
    case Step::Crds: return ensure_crds(*module, apps);
    case Step::Remove: return alone([&] { return remove(id.module, module, apps, activity); });
    case Step::Install: return alone([&] { return install(*module, apps, activity); });
    case Step::Heal: return heal(id.module, apps);
    case Step::AfterAll: return alone([&] { return after_all(layout->global, activity); });
  }
  return {};
}

Done Worker::before_all(const Module& global, std::string& activity) {
  if (auto started = start_up(global, activity); !started) return started;
  return hooks_.run_all(global, "beforeAll", activity);
}

Done Worker::select(const Layout& layout) {
  const Flags flags = effective_flags(layout, *config_watcher_.current().config, state_.global_patch);
  Selection selection;
  for (const Module& module : layout.modules) {
    const auto flag = flags.find(module.key);
    if (flag == flags.end() || !flag->second) {
      selection.reasons[module.name] = why_not_flagged(module, flags);
      continue;
    }
    Result<EnabledResult> answer = EnabledResult{.enabled = true};
    if (module.has_enabled_script) {
      // With its values file broken, the script could turn off a module that should stay.
      answer = module.problem
                   ? Result<EnabledResult>{*module.problem}
                   : context_.hooks.run_enabled_script(module, hooks_.input_for(module, selection.enabled));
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
  hooks_.forget_disabled();
  std::vector<std::string> left;
  for (auto& [name, module_state] : modules_) {
    if (state_.is_enabled(name)) continue;
    left.push_back(name);
    module_state = {};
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
  if (auto started = start_up(module, activity); !started) return started;
  const WorkId id{Step::Install, module.name};
  const int drift = state_.drift[id];
  for (int run = 0; run < kMostReruns; ++run) {
    if (auto ran = hooks_.run_all(module, "beforeHelm", activity); !ran) return ran;
    const Json deployed_with = hooks_.own_values(module);
    if (auto deployed = deploy(module, apps); !deployed) return deployed;
    if (auto ran = hooks_.run_all(module, "afterHelm", activity); !ran) return ran;
    // If a hook in another queue has changed them, the install is due again anyway.
    if (hooks_.own_values(module) == deployed_with || state_.drift[id] != drift) return {};
  }
  return never_settles(module, "afterHelm");
}

Done Worker::start_up(const Module& module, std::string& activity) {
  if (auto ran = hooks_.run_all(module, "onStartup", activity); !ran) return ran;
  // Only a module that is listed gets removed, which is what stops its bindings.
  if (!module.name.empty() && hooks_.has_bindings(module)) {
    if (auto stored = manage(module, false); !stored) return as_done(stored);
  }
  return hooks_.start_bindings(module, activity);
}

Result<> Worker::manage(const Module& module, bool needs_app) {
  const Config& config = *config_watcher_.current().config;
  return manage_module(context_, state_.managed, module.name,
                       {state_.has_app(module.name) || needs_app, config.flags.contains(module.key),
                        config.under_maintenance.contains(module.key)});
}

// Gives the release, if it is now the module's app and its record is still to be removed.
Result<std::optional<HelmRelease>, Diagnostics> Worker::take_over(const Module& module, Apps& apps) {
  if (!module.is_chart() || modules_[module.name].has_no_helm_release) return std::optional<HelmRelease>{};
  auto release = find_helm_release(context_, module.name);
  if (!release) return Diagnostics{release.error()};
  if (*release) {
    if (auto stored = manage(module, true); !stored) return Diagnostics{stored.error()};
    const auto is_adopted = adopt_helm_release(apps);
    if (!is_adopted) return is_adopted.error();
    if (*is_adopted) return std::move(*release);
  }
  modules_[module.name].has_no_helm_release = true;
  return std::optional<HelmRelease>{};
}

Done Worker::deploy(const Module& module, Apps& apps) {
  const auto release = take_over(module, apps);
  if (!release) return release.error();
  const bool has_app = state_.has_app(module.name);
  if (has_app && config_watcher_.current().config->under_maintenance.contains(module.key)) {
    const auto is_installed = has_been_deployed(apps);
    if (!is_installed) return Diagnostics{is_installed.error()};
    if (*is_installed) return as_done(manage(module, true));
  }

  if (auto valid = check_values(module, hooks_.own_values(module), Completeness::Whole); !valid)
    return as_done(valid);
  auto bundle = apps.render(module, hooks_.input_for(module).values);
  if (!bundle) return bundle.error();
  if (!*bundle && has_app) {
    auto placeholder = placeholder_bundle(module);
    if (!placeholder) return placeholder.error();
    *bundle = std::move(*placeholder);
  }
  if (auto stored = manage(module, bundle->has_value()); !stored) return as_done(stored);
  return *bundle ? apply_module(module, apps, std::move(**bundle), *release) : Done{};
}

Done Worker::apply_module(const Module& module, Apps& apps, Bundle bundle,
                          const std::optional<HelmRelease>& release) {
  const bool is_as_helm_left_it = release && is_rendering_of(*release, bundle.contents().objects);
  const WorkId healing{Step::Heal, module.name};
  const int drift = state_.drift[healing];
  modules_[module.name].revision.reset();
  Applied applied = apply_and_watch(module.name, [&] {
    return apps.apply(std::move(bundle), is_as_helm_left_it ? ChartHooks::Skip : ChartHooks::Run);
  });
  if (!applied.errors.empty()) return std::move(applied.errors);
  modules_[module.name].revision = applied.revision;
  state_.attempts[healing] = {.drift = drift, .succeeded = true};
  if (applied.changes > 0)
    announce("ModuleApplied", module.name, format("changed {}", count_of(applied.changes, "object")));
  if (!release) return {};
  if (auto retired = app::retire(context_.api, release->record); !retired) return as_done(retired);
  announce("ModuleAdopted", module.name, "took over its Helm release");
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
    return hooks_.run_all(*module, binding, activity);
  };
  if (module != nullptr && !module->problem) hooks_.list_for_delete_hooks(*module, activity);
  if (auto ran = run_delete_hooks("beforeDeleteHelm"); !ran) return ran;
  if (state_.managed.at(name).has_app) {
    if (auto retired = retire_adopted_release(context_, apps, name); !retired) return as_done(retired);
    if (auto removed = as_done(apps.remove().errors); !removed) return removed;
  }
  if (auto ran = run_delete_hooks("afterDeleteHelm"); !ran) return ran;
  hooks_.stop_bindings(name);
  if (auto released = release_module(context_, state_.managed, name); !released) return as_done(released);
  modules_.erase(name);
  hooks_.forget_disabled();
  announce("ModuleRemoved", name, "removed");
  return {};
}

Done Worker::after_all(const Module& global, std::string& activity) {
  if (unsettled_rounds_ >= kMostReruns) {
    unsettled_rounds_ = 0;
    return never_settles(global, "afterAll");
  }
  const auto before = hooks_.effect_of_patches(global);
  Done ran = hooks_.run_all(global, "afterAll", activity);
  unsettled_rounds_ = hooks_.effect_of_patches(global) == before ? 0 : unsettled_rounds_ + 1;
  if (unsettled_rounds_ > 0) ++state_.round;
  return ran;
}

void Worker::announce(std::string_view reason, const std::string& module, std::string_view what) {
  const std::string message = format("module {}: {}", module, what);
  context_.journal.info(message, {{"module", module}});
  context_.journal.event(Severity::Note, reason, message);
}

}  // namespace keelson::modules
