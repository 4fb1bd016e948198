#include "operator/apps/apps.hpp"

#include <algorithm>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "client/state.hpp"
#include "manifest/kinds.hpp"
#include "operator/apps/implied_chart.hpp"

namespace keelson::modules {
namespace {

void add_label(Object& object, const std::string& key, std::string_view value) {
  Json& labels = make_at(object.body, "metadata.labels");
  if (labels.is_null()) labels.emplace_object();
  if (labels.is_object()) labels.get_object().emplace(key, value);
}

Diagnostic not_a_crd(const Object& object) {
  return {.code = "not-a-crd",
          .message = format("{} is under crds/, but is no CustomResourceDefinition", to_string(object.key)),
          .where = object.where,
          .help = "move it to the module's manifests/ or templates/"};
}

std::chrono::milliseconds in_milliseconds(Duration duration) {
  return std::chrono::duration_cast<std::chrono::milliseconds>(duration);
}

}  // namespace

Result<ModuleCrds, Diagnostics> read_crds(const Module& module, const FileReader& read) {
  if (module.crd_problem) return Diagnostics{*module.crd_problem};
  Manifests all;
  std::map<std::string, Definition> definitions;
  for (const std::string& file : module.crd_files) {
    const os::Path path = module.folder / file;
    const auto bytes = read(path);
    Manifests found = bytes ? read_manifests(*bytes, path.string(), Keep::Values)
                            : Manifests{.diagnostics = {bytes.error()}};
    all.diagnostics.insert(all.diagnostics.end(), found.diagnostics.begin(), found.diagnostics.end());
    for (Object& object : found.objects) {
      if (object.key != kinds::kCrd) all.diagnostics.push_back(not_a_crd(object));
      definitions[object.key.name] = {short_digest(to_canonical_json(object.body)), object.where};
      add_label(object, "heritage", "addon-operator");
      all.objects.push_back(std::move(object));
    }
  }
  auto bundle = make_bundle(std::move(all));
  if (!bundle) return bundle.error();
  return ModuleCrds{std::move(*bundle), std::move(definitions)};
}

std::optional<int> revision_to_restore(const AppSummary& app, std::optional<int> ours) {
  if (app.state == AppState::Deleting || app.revisions.empty()) return std::nullopt;
  if (ours && std::ranges::count(app.revisions, *ours, &AppRevision::number) > 0) return ours;
  const AppRevision& latest = app.revisions.back();
  return latest.state == AppState::Deployed ? std::optional{latest.number} : std::nullopt;
}

Applied Apps::operate(const std::function<Outcome(const Observer&)>& operation) {
  Applied applied;
  const Observer observer = [&](const Event& event) {
    if (const auto* noted = std::get_if<event::Noted>(&event)) {
      context_.journal.report(noted->diagnostic, {{"module", module_}});
    } else if (const auto* waiting = std::get_if<event::Waiting>(&event)) {
      on_waiting_(to_string(waiting->object));
    } else if (const auto* acted = std::get_if<event::Acted>(&event)) {
      const Action action = acted->action;
      const bool has_left = action == Action::Pruned || action == Action::Deleted || action == Action::Absent;
      if (!has_left && action != Action::Kept) applied.kinds.insert(acted->object.group_kind());
      if (action == Action::Unchanged || action == Action::Skipped || action == Action::Absent) return;
      ++applied.changes;
      context_.journal.info(format("{} {}", to_string(acted->object), to_string(action)),
                            {{"module", module_}, {"detail", acted->detail}});
    }
  };
  Outcome outcome = operation(observer);
  for (Failure& failure : outcome.failures) applied.errors.push_back(std::move(failure.diagnostic));
  applied.revision = outcome.revision;
  return applied;
}

Applied Apps::ensure_crds(Bundle crds) {
  // An older replica may lead for a while during an upgrade.
  const ApplyOptions options{.app = {context_.options.ns},
                             .timeout = in_milliseconds(context_.options.timeout),
                             .never_downgrade_crds = true};
  return operate([&](const Observer& observer) {
    return context_.client.ensure_crds(std::move(crds), options, observer);
  });
}

Result<std::optional<Bundle>, Diagnostics> Apps::render(const Module& module, const Json& values) {
  if (module.content == Content::None) return std::optional<Bundle>{};
  const auto load = [&](const Source& source) {
    return context_.client.load(source, {.app = apply_options().app, .timeout = apply_options().timeout});
  };
  const LoadChart load_chart = [&](const os::Path& folder) {
    return load({.type = Source::Type::Chart,
                 .location = folder,
                 .chart = {.skip_crds = true, .values = {to_json(values)}}});
  };
  auto bundle = module.content == Content::Chart ? load_chart(module.folder)
                : module.content == Content::Templates
                    ? load_implied_chart(module, load_chart)
                    : load({.location = module.folder / "manifests", .recursive = true});
  if (bundle && bundle->contents().objects.empty()) return std::optional<Bundle>{};
  if (bundle) return std::optional{std::move(*bundle)};
  if (std::ranges::count(bundle.error(), "no-objects", &Diagnostic::code) > 0) return std::optional<Bundle>{};
  return bundle.error();
}

// Like Helm under addon-operator, it does not wait for workloads: only for what the module's objects need.
ApplyOptions Apps::apply_options() const {
  return {.app = {context_.options.ns, module_},
          .timeout = in_milliseconds(context_.options.timeout),
          .wait = false};
}

Applied Apps::adopt() {
  const AdoptOptions options{
      .app = apply_options().app, .release = module_, .timeout = apply_options().timeout};
  return operate([&](const Observer& observer) { return context_.client.adopt(options, observer); });
}

Applied Apps::apply(Bundle bundle, ChartHooks hooks) {
  for (Object& object : bundle.contents().objects) add_label(object, context_.label(), "");
  ApplyOptions options = apply_options();
  options.no_hooks = hooks == ChartHooks::Skip;
  return operate(
      [&](const Observer& observer) { return context_.client.apply(std::move(bundle), options, observer); });
}

Result<AppSummary> Apps::history() {
  return context_.client.history({.app = apply_options().app, .timeout = apply_options().timeout});
}

Applied Apps::reapply(int revision) {
  // A chart's rollback hooks could undo a migration, and nothing is being rolled back.
  ApplyOptions options = apply_options();
  options.no_hooks = true;
  return operate(
      [&](const Observer& observer) { return context_.client.rollback(revision, options, observer); });
}

Applied Apps::remove() {
  const DeleteOptions options{.app = apply_options().app, .timeout = apply_options().timeout};
  return operate([&](const Observer& observer) { return context_.client.remove(options, observer); });
}

}  // namespace keelson::modules
