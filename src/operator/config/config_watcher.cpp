#include "operator/config/config_watcher.hpp"

#include "base/scope_exit.hpp"
#include "base/tasks.hpp"
#include "base/text.hpp"
#include "cluster/field_selector.hpp"
#include "cluster/resources.hpp"
#include "cluster/watch.hpp"
#include "manifest/yaml/yaml.hpp"
#include "operator/config/scan.hpp"

namespace keelson::modules {
namespace {

constexpr Duration kScanEvery = 400ms;

// A folder that differs after this is still being written.
constexpr Duration kDebounce = 100ms;

long long resource_version_of(const Json& object) {
  return parse_integer(text_at(object, "metadata.resourceVersion")).value_or(0);
}

// The data of a ConfigMap that change when a hook's patch is applied to it.
Result<JsonObject> patched_data(const Config& before, const Module& module, const Patch& patch) {
  JsonObject data;
  Json section = before.section(module.key);
  apply_patch(section, module.key, patch);
  if (auto checked = check_section(module, section); !checked) return checked.error();
  if (section != before.section(module.key)) data[module.key] = to_yaml(section);
  Flags flags = before.flags;
  apply_patch(flags, patch);
  for (const auto& [key, is_on] : before.flags) {
    if (!flags.contains(key)) data[key + "Enabled"] = nullptr;
  }
  for (const auto& [key, is_on] : flags) {
    if (!before.flags.contains(key) || before.flags.at(key) != is_on)
      data[key + "Enabled"] = format("{}", is_on);
  }
  return data;
}

}  // namespace

ConfigWatcher::ConfigWatcher(Context context) : context_(context), tasks_(context.loop()) {
  tasks_.spawn([this] { follow_folder(); });
  tasks_.spawn([this] { follow_config_map(); });
}

cluster::Target ConfigWatcher::target() const {
  return {cluster::resources::kConfigMaps, context_.options.ns, context_.options.config_map};
}

// Polled, because no notification follows the swapped links of a mounted volume or a git checkout.
void ConfigWatcher::follow_folder() {
  const auto look = [this] { return scan(context_.options.modules, context_.options.global_hooks); };
  const auto read = [](const os::Path& path) { return os::read_file(path); };
  for (std::optional<Trees> taken;; context_.loop().sleep(kScanEvery)) {
    auto trees = look();
    if (trees && *trees == taken) continue;
    Result<Layout> layout = trees ? read_layout(*trees, read) : trees.error();
    if (!layout && layout.error() == desired_.layout_problem) continue;
    context_.loop().sleep(kDebounce);
    if (look().value_or(Trees{}) != trees.value_or(Trees{})) continue;
    taken = layout ? std::optional{std::move(*trees)} : std::nullopt;
    take_layout(std::move(layout));
  }
}

void ConfigWatcher::take_layout(Result<Layout> layout) {
  set_problem(desired_.layout_problem, layout ? std::nullopt : std::optional{layout.error()},
              "ModulesUnreadable");
  if (layout) {
    for (const Diagnostic& warning : layout->warnings) context_.journal.report(warning);
    desired_.layout = std::make_shared<const Layout>(std::move(*layout));
  }
  validate_config();
}

void ConfigWatcher::follow_config_map() {
  const cluster::Target map = target();
  const cluster::Query query{
      .resource = map.resource, .ns = map.ns, .fields = cluster::name_selector(map.name)};
  for (Backoff backoff{context_.loop(), 1s, 30s};; backoff.pause()) {
    const auto followed = cluster::mirror(context_.api, query, [this](const cluster::Snapshot& found) {
      const Json object = found.empty() ? Json() : found.begin()->second;
      if (!object.is_null() && resource_version_of(object) < saved_version_) return true;
      saved_version_ = 0;
      take_config_map(object);
      return true;
    });
    if (followed) continue;
    set_problem(desired_.config_problem, explain(followed.error(), "watch ConfigMap " + map.name),
                "ConfigRejected");
    if (on_change) on_change();
  }
}

void ConfigWatcher::take_config_map(const Json& object) {
  data_ = object.is_null() ? Json() : Json(members_at(object, "data"));
  seen_version_ = resource_version_of(object);
  context_.journal.set_subject_uid(std::string{uid_of(object)});
  validate_config();
}

void ConfigWatcher::validate_config() {
  const ScopeExit tell{[this] {
    if (on_change) on_change();
  }};
  if (!data_ || !desired_.layout) return;
  const std::string name = format("{}/{}", context_.options.ns, context_.options.config_map);
  auto config = parse_config(*data_, name, *desired_.layout);
  Result<> usable = config ? check_config(*config, *desired_.layout, name) : config.error();
  if (data_->is_null() && desired_.has_config_map) {
    usable = Diagnostic{.code = "bad-config-map",
                        .message = format("ConfigMap {} has been deleted", name),
                        .help = "create it again; an empty one resets everything"};
  }
  set_problem(desired_.config_problem, usable ? std::nullopt : std::optional{usable.error()},
              "ConfigRejected");
  if (!usable) return;

  const Config before = desired_.config ? *desired_.config : Config{};
  config->edits = before.edits;
  auto either = before.sections;
  either.insert(config->sections.begin(), config->sections.end());
  for (const auto& [key, unused] : either) {
    const Json section = config->section(key);
    const bool is_a_hooks = by_hooks_.contains(key) && by_hooks_.at(key) == section;
    if (section != before.section(key) && !is_a_hooks) ++config->edits[key];
  }
  desired_.config = std::make_shared<const Config>(std::move(*config));
  desired_.has_config_map = !data_->is_null();
}

void ConfigWatcher::set_problem(std::optional<Diagnostic>& slot, std::optional<Diagnostic> problem,
                                std::string_view reason) {
  if (problem && problem != slot) {
    context_.journal.report(*problem);
    context_.journal.event(Severity::Warning, reason, one_line(*problem));
  }
  slot = std::move(problem);
}

Result<> ConfigWatcher::save(const Module& module, const Patch& patch) {
  const cluster::Target map = target();
  const ScopeExit forget{[&] { by_hooks_.erase(module.key); }};
  for (;;) {
    if (desired_.config_problem) return *desired_.config_problem;
    auto live = context_.api.find(map);
    if (!live) return explain(live.error(), "read ConfigMap " + map.name);
    const auto before = parse_config(at(*live, "data"), map.name, *desired_.layout);
    if (!before) return before.error();
    const auto data = patched_data(*before, module, patch);
    if (!data) return data.error();
    if (data->empty()) return {};
    by_hooks_[module.key] = parse_yaml(text_at(member(*data, module.key))).value_or(nullptr);

    Json body =
        JsonObject{{"metadata", JsonObject{{"namespace", map.ns}, {"name", map.name}}}, {"data", *data}};
    cluster::stamp_type(body, map.resource);
    make_at(body, "metadata.resourceVersion") = string_at(*live, "metadata.resourceVersion");
    const auto written = live->is_null() ? context_.api.create(map.resource, body)
                                         : context_.api.patch(map, cluster::Patch::Merge, body);
    if (failed_with(written, cluster::Fault::Stale) || failed_with(written, cluster::Fault::AlreadyExists))
      continue;
    if (!written) return explain(written.error(), "save a hook's patch in ConfigMap " + map.name);
    if (const long long version = resource_version_of(written->object); version > seen_version_) {
      saved_version_ = version;
      take_config_map(written->object);
    }
    return {};
  }
}

}  // namespace keelson::modules
