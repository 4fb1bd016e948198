#include "operator/steps/managed_modules.hpp"

#include "base/text.hpp"
#include "cluster/resources.hpp"
#include "ownership/app_id.hpp"

namespace keelson::modules {
namespace {

cluster::Target managed_modules_target(const Context& context) {
  return {cluster::resources::kConfigMaps, context.options.ns, context.own_name()};
}

std::string stored_text(const ManagedModule& record) {
  return format("{}{}{}", record.has_app ? "app" : "hooks", record.enabled_by_config_map ? ",config-map" : "",
                record.under_maintenance ? ",maintenance" : "");
}

// Only the one key is sent, since modules are installed side by side. A null `text` removes it.
Result<> store_entry(const Context& context, const ManagedModules& managed, const std::string& module,
                     const Json& text) {
  const cluster::Target target = managed_modules_target(context);
  const Json change = JsonObject{{"data", JsonObject{{module, text}}}};
  for (;;) {
    auto written = context.api.patch(target, cluster::Patch::Merge, change);
    if (failed_with(written, cluster::Fault::NotFound)) {
      JsonObject data;
      for (const auto& [name, record] : managed) data[name] = stored_text(record);
      Json fresh = JsonObject{{"metadata", JsonObject{{"namespace", target.ns}, {"name", target.name}}},
                              {"data", data}};
      cluster::stamp_type(fresh, target.resource);
      written = context.api.create(target.resource, fresh);
      if (written || failed_with(written, cluster::Fault::AlreadyExists)) continue;
    }
    if (!written) return explain(written.error(), "write ConfigMap " + target.name);
    return {};
  }
}

Result<> check_app_is_free(const Context& context, const std::string& module) {
  const ownership::AppId app{context.options.ns, module};
  const auto record =
      context.api.find({cluster::resources::kSecrets, app.ns, app.record_name()}, cluster::Detail::Metadata);
  if (!record) return explain(record.error(), "look for app " + to_string(app));
  if (record->is_null()) return {};
  const auto stored = load_managed_modules(context);
  if (!stored) return stored.error();
  if (stored->contains(module) && stored->at(module).has_app) return {};
  return Diagnostic{
      .code = "app-not-the-operators",
      .message = format("app {} exists, and this operator did not make it", to_string(app)),
      .help =
          format("rename the module, or hand the app over by adding `{}: app` to the data of ConfigMap {}",
                 module, context.own_name())};
}

}  // namespace

Result<ManagedModules> load_managed_modules(const Context& context) {
  const auto stored = context.api.find(managed_modules_target(context));
  if (!stored) return explain(stored.error(), "read ConfigMap " + context.own_name());
  ManagedModules managed;
  for (const auto& entry : members_at(*stored, "data")) {
    const auto words = split(text_at(entry.value()), ',');
    managed[std::string{entry.key()}] = {includes(words, "app"), includes(words, "config-map"),
                                         includes(words, "maintenance")};
  }
  return managed;
}

Result<> manage_module(const Context& context, ManagedModules& managed, const std::string& module,
                       ManagedModule record) {
  const std::optional<ManagedModule> held =
      managed.contains(module) ? std::optional{managed.at(module)} : std::nullopt;
  if (held == record) return {};
  if (record.has_app && !(held && held->has_app)) {
    if (auto is_free = check_app_is_free(context, module); !is_free) return is_free;
  }
  if (auto stored = store_entry(context, managed, module, Json(stored_text(record))); !stored) return stored;
  managed[module] = record;
  return {};
}

Result<> release_module(const Context& context, ManagedModules& managed, const std::string& module) {
  if (auto stored = store_entry(context, managed, module, nullptr); !stored) return stored;
  managed.erase(module);
  return {};
}

}  // namespace keelson::modules
