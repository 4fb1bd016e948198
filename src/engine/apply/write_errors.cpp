#include "engine/apply/write_errors.hpp"

#include <array>

#include "base/text.hpp"
#include "manifest/conditions.hpp"
#include "manifest/kinds.hpp"
#include "ownership/fields.hpp"
#include "ownership/local_apply.hpp"
#include "schema/crd_versions.hpp"

namespace keelson::engine {
namespace {

using cluster::Fault;

std::vector<std::string> blamed_fields(const cluster::Error& error) {
  std::vector<std::string> fields;
  for (const Json& cause : items_at(error.causes)) {
    const std::string field = string_at(cause, "field");
    if (!field.empty() && !includes(fields, field)) fields.push_back(field);
  }
  return fields;
}

// A server quotes a whole immutable value, which for a Pod template runs to pages.
std::string abridged(const cluster::Error& error) {
  const auto value = error.message.find(": Invalid value: ");
  const auto verdict = error.message.rfind(": field is immutable");
  if (error.message.size() < 300 || value == std::string::npos || verdict == std::string::npos)
    return error.message;
  return error.message.substr(0, value) + error.message.substr(verdict);
}

Diagnostic explain_immutable(const ObjectKey& key, const cluster::Error& error) {
  const auto fields = blamed_fields(error);
  Diagnostic refusal{.code = "immutable-field",
                     .message = format("{} of {} cannot be changed in place",
                                       fields.empty() ? "a field" : join(fields, ", "), to_string(key)),
                     .notes = {abridged(error)},
                     .help = format("put the old value back, or pass --replace {} to delete and recreate it",
                                    kubectl_name(key))};
  if (key == kinds::kJob) refusal.help = "let the running Job finish; or " + refusal.help;
  if (key == kinds::kCrd || key == kinds::kNamespace) refusal.help = "put the old value back";
  if (is_storage(key))
    refusal.help = "put the old value back; or make another under a new name, and copy the data";
  return refusal;
}

Diagnostic headline_for(const ObjectKey& key, const cluster::Error& error, std::string_view verb) {
  const std::string name = to_string(key);
  switch (error.fault) {
    case Fault::Denied:
      return {.code = "denied",
              .message = format("admission control refuses to {} {}", verb, name),
              .help = "satisfy the policy that it quotes, or ask whoever owns that policy"};
    case Fault::Forbidden:
      return {.code = "forbidden",
              .message = format("it is forbidden to {} {}", verb, name),
              .help = "get the right or quota that the server names, or use another --context"};
    case Fault::FieldConflict:
      return {.code = "field-conflict",
              .message = format("another manager owns fields of {}", name),
              .help = "drop them from the manifest, or leave out --force-conflicts=false to take them"};
    case Fault::TooLarge:
      return {.code = "too-large", .message = name + " is too large for the server", .help = "split it up"};
    case Fault::SchemaMismatch:
    case Fault::Invalid:
      return {.code = "invalid-object",
              .message = name + " is invalid",
              .help = error.cause == cluster::Cause::StoredObjectMistyped
                          ? "the stored object no longer fits its schema: mend it with `kubectl edit`"
                          : "correct the field that the server names"};
    default: return {.code = "request-failed", .message = format("cannot {} {}", verb, name)};
  }
}

}  // namespace

std::optional<Duration> retry_window(const cluster::Error& error, const RecentChanges& recent) {
  switch (error.fault) {
    case Fault::ApiDown:
    case Fault::WebhookDown:
    case Fault::NamespaceMissing:
    case Fault::Terminating: return std::nullopt;
    // Another server of the same cluster may lag, or another writer have got in between.
    case Fault::NotFound:
    case Fault::AlreadyExists:
    case Fault::Stale: return 10s;
    case Fault::Denied:
      return recent.may_cure && !error.webhook.name.empty() ? std::nullopt : std::optional<Duration>{0s};
    case Fault::SchemaMismatch:
      if (recent.may_cure) return std::nullopt;
      [[fallthrough]];
    case Fault::Invalid: return recent.schema ? 5s : 0s;
    case Fault::Forbidden: return recent.rbac ? 3s : 0s;
    default: return 0s;
  }
}

bool is_fatal(const cluster::Error& error) {
  return error.fault == Fault::Unreachable || error.fault == Fault::Unauthorized ||
         error.fault == Fault::Unusable;
}

cluster::Error with_precise_blame(cluster::Error error, const Json& manifest, const Json& live) {
  if (error.fault != Fault::Immutable || at(live, "spec").is_null() ||
      blamed_fields(error) != std::vector<std::string>{"spec"}) {
    return error;
  }
  // Its first line lists what may change.
  const std::string rule = error.message.substr(0, error.message.find('\n'));
  JsonArray causes;
  for (const auto& field : members_at(manifest, "spec")) {
    const std::string path = "spec." + std::string{field.key()};
    if (!contains(rule, field.key()) && !ownership::is_fulfilled_by(field.value(), at(live, path)))
      causes.emplace_back(JsonObject{{"field", path}});
  }
  if (!causes.empty()) error.causes = std::move(causes);
  return error;
}

StepFailure explain_refusal(const ObjectKey& key, const cluster::Error& error, std::string_view verb) {
  if (error.fault == Fault::Immutable) return {explain_immutable(key, error)};
  Diagnostic refusal = headline_for(key, error, verb);
  refusal.notes = {error.message};
  // What follows the object's name is the same for every object that lacks the same right.
  const auto reason = error.message.find(" is forbidden: ");
  const bool is_shared =
      error.fault == Fault::Forbidden || error.fault == Fault::Denied || error.status >= 500;
  if (!is_shared || error.fault == Fault::SchemaMismatch) return {std::move(refusal)};
  return {std::move(refusal), error.message.substr(reason == std::string::npos ? 0 : reason)};
}

void add_objection(Diagnostic& immutable, const safety::Objection& objection) {
  if (objection.reason.empty()) return;
  immutable.notes.push_back("it is not replaced: " + objection.reason);
  immutable.help = objection.help;
}

std::vector<std::string> overridden_fields(const cluster::Error& conflict) {
  std::vector<std::string> fields;
  for (const Json& cause : items_at(conflict.causes)) {
    const std::string_view manager =
        between(text_at(cause, "message"), "\"", "\"").value_or("another manager");
    std::string_view field = text_at(cause, "field");
    if (field.starts_with('.')) field.remove_prefix(1);
    if (!ownership::is_installer(manager)) fields.push_back(format("{} (from {})", field, manager));
  }
  return fields;
}

std::optional<Diagnostic> override_warning(const Object& object, const cluster::Error& conflict,
                                           std::string_view headline) {
  const auto fields = overridden_fields(conflict);
  if (fields.empty()) return std::nullopt;
  return Diagnostic{.severity = Severity::Warning,
                    .code = "overrode-fields",
                    .message = format("{} {}", headline, to_string(object.key)),
                    .where = object.where,
                    .notes = {some_of(fields, 8)},
                    .help = "to leave a field to them, drop it from the manifest or pass --ignore-field"};
}

Diagnostic server_warning(const Object& object, std::string words) {
  return {.severity = Severity::Warning,
          .code = "server-warning",
          .message = "the server warns about " + to_string(object.key),
          .where = object.where,
          .notes = {std::move(words)}};
}

Remedy next_remedy(const cluster::Error& error, const Object& object, bool exists, const ApplyPolicy& policy,
                   const std::set<Remedy>& tried) {
  Remedy remedy = Remedy::None;
  if (error.fault == Fault::FieldConflict && policy.force_conflicts) remedy = Remedy::Force;
  if (error.fault == Fault::Invalid && exists && !items_at(error.causes).empty())
    remedy = Remedy::ClearDefaults;
  // A CRD's rule forbids a change in its own words. Whether a new object would pass is tried before any
  // deletion.
  if (remedy == Remedy::ClearDefaults && !is_built_in_group(object.key.group) &&
      safety::is_replacement_asked_for(object.key, object.body, policy.permissions))
    remedy = Remedy::Replace;
  if (exists && contains(error.message, "convert CR to an invalid group/version"))
    remedy = Remedy::MendVersions;
  if (error.cause == cluster::Cause::StoredObjectMistyped && policy.force_conflicts) remedy = Remedy::Merge;
  if (error.fault == Fault::Immutable) remedy = Remedy::Replace;
  return tried.contains(remedy) ? Remedy::None : remedy;
}

}  // namespace keelson::engine
