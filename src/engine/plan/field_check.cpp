#include "engine/plan/field_check.hpp"

#include <algorithm>
#include <map>

#include "base/errors.hpp"
#include "base/tasks.hpp"
#include "base/text.hpp"
#include "cluster/resources.hpp"
#include "engine/apply/write_errors.hpp"
#include "engine/plan/server_release.hpp"
#include "manifest/kinds.hpp"
#include "manifest/lifecycle.hpp"
#include "schema/coerce.hpp"
#include "schema/crd_versions.hpp"
#include "schema/field_names.hpp"
#include "schema/formats.hpp"
#include "schema/int32_fields.hpp"
#include "schema/keywords.hpp"
#include "schema/validate.hpp"

namespace keelson::engine {
namespace {

constexpr std::string_view kProbeName = "keelson-dry-run";
constexpr const char* kLetItPass = "correct the field; to have it left out, pass --validate=warn";

}  // namespace

Diagnostics FieldCheck::check_changed(const Inventory& inventory) {
  Ids ids;
  for (graph::ObjectId id = 0; id < plan_.objects.size(); ++id) {
    const Object& object = plan_.objects[id];
    const auto entry = inventory.find(object.key);
    const bool is_changed = entry == inventory.end() || entry->second.hash != plan_.object_plans[id].hash;
    if (is_changed && is_built_in_group(object.key.group) && !hook_of(object) &&
        handling_of(object.body) == Handling::Apply)
      ids.push_back(id);
  }
  return ask_server(ids);
}

Diagnostics FieldCheck::check_rest(const ApplyState& state) {
  std::map<GroupKind, const Json*> crds;
  for (graph::ObjectId id = 0; id < plan_.objects.size(); ++id) {
    const Object& object = plan_.objects[id];
    const ObjectPlan& planned = plan_.object_plans[id];
    if (object.key != kinds::kCrd || !planned.writes()) continue;
    crds[kind_defined_by(object.body)] =
        planned.mode == ApplyMode::KeepLive ? &state.objects[id].live.object : &object.body;
  }
  Diagnostics found;
  Ids ids;
  std::map<std::pair<GroupKind, std::string>, schema::Validator> validators;
  for (graph::ObjectId id = 0; id < plan_.objects.size(); ++id) {
    const Object& object = plan_.objects[id];
    if (!plan_.object_plans[id].writes()) continue;
    append(found, schema::check_int32_fields(object));
    if (checked_.contains(plan_.object_plans[id].hash)) continue;
    const auto crd = crds.find(object.key.group_kind());
    if (!is_built_in_group(object.key.group) && schema::has_wide_number(object.body))
      append(found, check_ranges(id, crd != crds.end() ? crd->second : nullptr));
    if (crd != crds.end()) {
      const std::pair version{crd->first, object.version};
      if (!validators.contains(version))
        validators.emplace(version, schema::schema_of(*crd->second, object.version));
      append(found, compare_with_schema(id, validators.at(version)));
    } else if (!plan_.object_plans[id].schema_may_change) {
      ids.push_back(id);
    }
  }
  append(found, ask_server(ids));
  return found;
}

// Only an object that has a field which none before it had is sent, so a bundle costs a few requests a kind.
Diagnostics FieldCheck::ask_server(const Ids& ids) {
  Ids served;
  std::vector<std::pair<graph::ObjectId, Json>> samples;
  std::set<std::size_t> shapes = shapes_;
  for (const graph::ObjectId id : ids) {
    if (plan_.served.find(plan_.objects[id]) == nullptr) continue;
    served.push_back(id);
    checked_.insert(plan_.object_plans[id].hash);
    Json sample = schema::sample_of(plan_.objects[id].body);
    const std::size_t known = shapes.size();
    shapes.merge(schema::shape_of(sample));
    if (shapes.size() > known) samples.emplace_back(id, std::move(sample));
  }
  std::set<GroupKind> faulty;
  for_each_index(api_.loop(), samples.size(), [&](std::size_t i) {
    auto& [id, sample] = samples[i];
    if (mismatch_of(id, std::move(sample))) faulty.insert(plan_.objects[id].key.group_kind());
  });
  if (faulty.empty()) shapes_ = std::move(shapes);
  std::erase_if(served,
                [&](graph::ObjectId id) { return !faulty.contains(plan_.objects[id].key.group_kind()); });
  std::vector<Diagnostics> each(served.size());
  for_each_index(api_.loop(), served.size(), [&](std::size_t i) { each[i] = examine(served[i]); });
  Diagnostics found;
  for (const Diagnostics& some : each) append(found, some);
  return found;
}

// With a UID and the name of no object, the request ends in a conflict as soon as the server has held the
// body against its schema. So it needs no namespace, and reaches no webhook.
std::optional<cluster::Error> FieldCheck::mismatch_of(graph::ObjectId id, Json body) {
  const Object& object = plan_.objects[id];
  ObjectKey key = object.key;
  key.name = kProbeName;
  make_at(body, "metadata.name") = kProbeName;
  make_at(body, "metadata.uid") = kProbeName;
  auto reply = api_.patch(cluster::target_of(*plan_.served.find(object), key), cluster::Patch::Apply, body,
                          {.manager = plan_.policy.manager, .dry_run = true});
  if (!failed_with(reply, cluster::Fault::SchemaMismatch)) return std::nullopt;
  std::string& message = reply.error().message;
  if (const auto name = message.find(kProbeName); name != std::string::npos)
    message.replace(name, kProbeName.size(), object.key.name);
  return reply.error();
}

// The server names one unknown field of each map at a time.
Diagnostics FieldCheck::examine(graph::ObjectId id) {
  const Object& object = plan_.objects[id];
  std::set<std::string> unknown;
  for (Json body = object.body;;) {
    const auto error = mismatch_of(id, body);
    if (!error) return allow(id, unknown);
    const std::set<std::string> named = schema::undeclared_fields(error->message);
    if (plan_.policy.validate == FieldValidation::Strict || std::ranges::includes(unknown, named)) {
      Diagnostic refusal = explain_refusal(object.key, *error, "apply").diagnostic;
      refusal.where = object.where;
      if (!named.empty()) refusal.help = kLetItPass;
      return {refusal};
    }
    unknown.insert(named.begin(), named.end());
    schema::erase_fields_named(body, named);
  }
}

// Other rules of the schema are left to the server, since a webhook may yet make the object meet them.
Diagnostics FieldCheck::compare_with_schema(graph::ObjectId id, const schema::Validator& validator) {
  if (!validator.root().is_object()) return {};
  const Object& object = plan_.objects[id];
  const schema::Validation validation = validator.validate(object.body);
  Diagnostic refusal{
      .code = "invalid-object", .message = to_string(object.key) + " is invalid", .where = object.where};
  for (const auto& [path, problem] : validation.mistyped)
    refusal.notes.push_back(format("{} {}", schema::path_text(path), problem));
  std::set<std::string> unknown;
  for (const schema::InstancePath& path : validation.unknown) {
    if (schema::fails_an_apply(validator.root(), path)) unknown.insert(schema::field_name(path));
  }
  if (!unknown.empty() && plan_.policy.validate == FieldValidation::Strict) {
    for (const std::string& name : unknown) refusal.notes.push_back(name + ": field not declared in schema");
    refusal.help = kLetItPass;
  }
  return refusal.notes.empty() ? allow(id, unknown) : Diagnostics{refusal};
}

// The server lets an object keep a value that it has already.
Diagnostics FieldCheck::check_ranges(graph::ObjectId id, const Json* new_crd) {
  const Object& object = plan_.objects[id];
  const Resource* served = plan_.served.find(object);
  if (new_crd == nullptr && (served == nullptr || plan_.object_plans[id].schema_may_change)) return {};
  if (!release_) release_ = release_of_server(api_);
  if (*release_ < schema::kChecksNumberFormats) return {};
  const Json crd = new_crd != nullptr
                       ? *new_crd
                       : api_.find({cluster::resources::kCrds, "", served->plural + "." + served->group})
                             .value_or(nullptr);
  const schema::Validator validator{schema::schema_of(crd, object.version), *release_};
  const Json live =
      served != nullptr ? api_.find(cluster::target_of(*served, object.key)).value_or(nullptr) : Json();
  Diagnostic refusal{.code = "invalid-object",
                     .message = to_string(object.key) + " is invalid",
                     .where = object.where,
                     .help = "correct the number"};
  for (const auto& [path, problem] : validator.validate(object.body).violations) {
    const Json* ours = schema::follow(object.body, path);
    const Json* stored = schema::follow(live, path);
    if (ours == nullptr || !ours->is_number() || (stored != nullptr && *stored == *ours)) continue;
    if (!schema::fits_number_format(ours->to_number<double>(),
                                    schema::keywords::node_at(validator.root(), path)))
      refusal.notes.push_back(format("{} {}", schema::path_text(path), problem));
  }
  return refusal.notes.empty() ? Diagnostics{} : Diagnostics{refusal};
}

Diagnostics FieldCheck::allow(graph::ObjectId id, const std::set<std::string>& fields) {
  plan_.object_plans[id].unknown_fields = fields;
  if (fields.empty() || plan_.policy.validate == FieldValidation::Ignore) return {};
  const Object& object = plan_.objects[id];
  return {{.severity = Severity::Warning,
           .code = "unknown-field",
           .message = format("{} is applied without {}, which its kind does not have", to_string(object.key),
                             some_of({fields.begin(), fields.end()})),
           .where = object.where}};
}

}  // namespace keelson::engine
