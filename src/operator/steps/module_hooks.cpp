#include "operator/steps/module_hooks.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "operator/hooks/object_writer.hpp"

namespace keelson::modules {
namespace {

WorkId step_that_starts(const std::string& module) {
  return {module.empty() ? Step::BeforeAll : Step::Install, module};
}

}  // namespace

ModuleHooks::ModuleHooks(Context context, ConfigWatcher& config_watcher, ReconcileState& state,
                         std::function<void(const WorkId&)> on_due)
    : context_(context),
      config_watcher_(config_watcher),
      state_(state),
      on_due_(std::move(on_due)),
      kinds_(context.api),
      dispatcher_(context, std::bind_front(&ModuleHooks::run_for_bindings, this),
                  [this](const std::string& module) { on_due_(step_that_starts(module)); }),
      bindings_(context, kinds_, dispatcher_) {}

Done ModuleHooks::run_all(const Module& module, const std::string& binding, std::string& activity) {
  if (auto discovered = discover(module, activity); !discovered) return as_done(discovered);
  const bool runs_once = binding == "onStartup";
  // They are still running if the module was enabled again before it had been removed.
  if (runs_once && !modules_[module.name].has_begun) {
    bindings_.stop(module.name);
    modules_[module.name].has_begun = true;
  }
  for (const Hook& hook : hooks_for(modules_[module.name].hooks, binding)) {
    if (runs_once && modules_[module.name].started.contains(hook.file)) continue;
    activity = format("running {} for {}", hook.file, binding);
    dispatcher_.await_token({module.name, hook.file}, hook.rate_limit);
    std::string contexts = lifecycle_contexts(hook, bindings_.snapshots_of(module.name, hook), binding);
    if (auto ran = run(module, hook, std::move(contexts), [] {}); !ran) return ran;
    if (runs_once) modules_[module.name].started.insert(hook.file);
  }
  activity.clear();
  return {};
}

bool ModuleHooks::has_bindings(const Module& module) {
  return std::ranges::any_of(modules_[module.name].hooks, &Hook::has_queued_bindings);
}

Done ModuleHooks::start_bindings(const Module& module, std::string& activity) {
  activity = "synchronizing the hooks";
  const std::vector<Hook> hooks = modules_[module.name].hooks;
  return bindings_.start(module, hooks);
}

void ModuleHooks::list_for_delete_hooks(const Module& module, std::string& activity) {
  // The hooks' run reports this failure.
  if (!discover(module, activity)) return;
  const std::vector<Hook> hooks = modules_[module.name].hooks;
  const auto needs_snapshots = [](const Hook& hook) {
    return !hook.watches.empty() &&
           (hook.orders.contains("beforeDeleteHelm") || hook.orders.contains("afterDeleteHelm"));
  };
  if (std::ranges::none_of(hooks, needs_snapshots)) return;
  if (const auto listed = bindings_.list(module, hooks); !listed) {
    context_.journal.report(as_warning(listed.error(), "the delete hooks get empty snapshots"),
                            {{"module", module.name}});
  }
}

void ModuleHooks::forget_disabled() {
  for (auto& [name, known] : modules_) {
    if (name.empty() || state_.is_enabled(name)) continue;
    // Its delete hooks may need what its other hooks have found out.
    known = {.patch = state_.managed.contains(name) ? std::move(known.patch) : Patch{}};
  }
}

Json ModuleHooks::own_values(const Module& module) {
  return values_of(module, *config_watcher_.current().config, patch_of(module));
}

std::pair<Json, Flags> ModuleHooks::effect_of_patches(const Module& module) {
  const Desired& desired = config_watcher_.current();
  return {own_values(module), module.name.empty()
                                  ? effective_flags(*desired.layout, *desired.config, state_.global_patch)
                                  : Flags{}};
}

HookInput ModuleHooks::input_for(const Module& module) {
  return input_for(module, state_.selection ? state_.selection->enabled : std::vector<std::string>{});
}

HookInput ModuleHooks::input_for(const Module& module, const std::vector<std::string>& enabled) {
  const Desired& desired = config_watcher_.current();
  JsonObject values, config_values;
  for (const Module* section : {&desired.layout->global, &module}) {
    values[section->key] = own_values(*section);
    config_values[section->key] = desired.config->section(section->key);
  }
  make_at(values["global"], "enabledModules") = to_array(enabled);
  return {std::move(values), std::move(config_values)};
}

Result<> ModuleHooks::discover(const Module& module, std::string& activity) {
  if (modules_[module.name].stamp == module.stamp) return {};
  activity = "asking the hooks for their bindings";
  auto hooks = context_.hooks.discover(module);
  if (!hooks) return hooks.error();
  modules_[module.name].hooks = std::move(*hooks);
  modules_[module.name].stamp = module.stamp;
  return {};
}

Done ModuleHooks::run_for_bindings(const std::string& name, const Hook& hook, std::string contexts,
                                   bool synchronizes) {
  const std::shared_ptr<const Layout> layout = config_watcher_.current().layout;
  const Module* module = name.empty() ? &layout->global : layout->find(name);
  // It has left the folder, and a step is on its way to stop its bindings.
  if (module == nullptr || (!module->problem && !includes(module->hooks, hook.file))) return {};
  if (module->problem) return Diagnostics{*module->problem};
  return run(*module, hook, std::move(contexts), [&] {
    if (!synchronizes) ++(name.empty() ? state_.round : state_.drift[{Step::Install, name}]);
    on_due_(step_that_starts(name));
  });
}

Done ModuleHooks::run(const Module& module, const Hook& hook, std::string contexts,
                      const std::function<void()>& on_new_values) {
  const auto output = context_.hooks.run(module, hook, std::move(contexts), input_for(module));
  if (!output) return Diagnostics{output.error()};
  Done written = write_objects(context_, kinds_, output->objects, hook.file);
  if (written) {
    const auto counted = metrics_.take(output->metrics, module.name, hook.file);
    if (!counted) written = Diagnostics{explain(counted.error(), kMetricsVariable, hook.file)};
  }
  if (!written) {
    for (Diagnostic& error : written.error()) error.where = {module.folder / hook.file};
    return written;
  }
  if (output->values.empty() && output->config_values.empty()) return {};
  const auto before = effect_of_patches(module);
  const Result<> taken = take_patches(module, hook, *output);
  // Even after a failure, the ConfigMap may have changed.
  if (effect_of_patches(module) != before) on_new_values();
  return as_done(taken);
}

// A patch that breaks the schema is not kept.
Result<> ModuleHooks::take_patches(const Module& module, const Hook& hook, const HookOutput& output) {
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

Result<> ModuleHooks::save_config(const Module& module, const Patch& patch) {
  // A new ConfigMap in place of a lost one would disable all that the lost one enabled.
  const auto needs_config_map = [](const auto& entry) { return entry.second.enabled_by_config_map; };
  if (!config_watcher_.current().has_config_map && std::ranges::any_of(state_.managed, needs_config_map)) {
    return Diagnostic{.code = "bad-config-map",
                      .message = format("ConfigMap {} has been deleted", context_.options.config_map),
                      .help = "create it again; an empty one resets everything"};
  }
  return config_watcher_.save(module, patch);
}

Patch& ModuleHooks::patch_of(const Module& module) {
  return module.name.empty() ? state_.global_patch : modules_[module.name].patch;
}

}  // namespace keelson::modules
