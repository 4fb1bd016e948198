#include "check/instances.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "check/rules.hpp"
#include "schema/crd_versions.hpp"
#include "schema/int32_fields.hpp"
#include "schema/keywords.hpp"
#include "schema/validate.hpp"

namespace keelson::check {
namespace {

Diagnostic unknown_field(const Object& instance, const Json& root, const schema::InstancePath& path) {
  std::vector<std::string> known;
  const Json& parent = schema::keywords::node_at(root, {path.begin(), path.end() - 1});
  for (const auto& entry : members_at(parent, "properties")) known.emplace_back(entry.key());
  const auto meant = closest(path.back().name, known);
  return {.code = "unknown-field",
          .message = format("{} has the field {}, which its CRD does not know", to_string(instance.key),
                            schema::path_text(path)),
          .help = meant ? format("write `{}` if that is meant; otherwise remove it", *meant)
                        : "remove it, mend its indentation, or use a CRD that has it"};
}

Diagnostic broken_rule(const Object& instance, const schema::Violation& violation, bool is_mutated) {
  Diagnostic finding{.code = "invalid-instance",
                     .message = format("{} breaks its CRD's schema: {} {}", to_string(instance.key),
                                       schema::path_text(violation.path), violation.problem),
                     .help = "change the field, or use a CRD that allows it"};
  if (schema::follow(instance.body, violation.path) != nullptr) return finding;
  finding.help = "add the field";
  if (is_mutated) {
    finding.severity = Severity::Warning;
    finding.notes.emplace_back("a mutating webhook or policy sees this kind, and may fill it in");
  }
  return finding;
}

}  // namespace

bool has_mutating_webhook(const graph::Bundle& bundle, const Json& crd) {
  const auto names = [](const Json& rule, std::string_view field, std::string_view value) {
    return includes(strings_at(rule, field), value);
  };
  const auto covers_it = [&](const Json& rule) {
    return names(rule, "apiGroups", text_at(crd, "spec.group")) &&
           (names(rule, "resources", text_at(crd, "spec.names.plural")) || names(rule, "resources", "*"));
  };
  for (const ObjectId id : bundle.of_kind(kinds::kMutatingWebhooks)) {
    for (const Json& webhook : items_at(bundle[id].body, "webhooks")) {
      if (std::ranges::any_of(items_at(webhook, "rules"), covers_it)) return true;
    }
  }
  for (const ObjectId id : bundle.of_kind({kinds::kMutatingWebhooks.group, "MutatingAdmissionPolicy"})) {
    if (std::ranges::any_of(items_at(bundle[id].body, "spec.matchConstraints.resourceRules"), covers_it))
      return true;
  }
  return false;
}

Diagnostics judge_instance(const Object& instance, const schema::Validator& validator, bool is_mutated) {
  const schema::Validation validation = validator.validate(instance.body);
  Diagnostics findings;
  std::vector<std::string> paths;
  for (const schema::InstancePath& path : validation.unknown) {
    findings.push_back(unknown_field(instance, validator.root(), path));
    paths.push_back(schema::path_text(path));
  }
  for (const schema::Violation& violation : validation.violations) {
    findings.push_back(broken_rule(instance, violation, is_mutated));
    paths.push_back(schema::path_text(violation.path));
  }
  const std::vector<Location> places = locate(instance, paths);
  for (std::size_t i = 0; i < places.size(); ++i) findings[i].where = places[i];
  return findings;
}

Diagnostics check_instances(const Subject& subject) {
  Diagnostics findings;
  for (const Object& object : subject.prepared.objects) append(findings, schema::check_int32_fields(object));
  for (const auto& [kind, instances] : subject.bundle.by_kind()) {
    const Json* crd = subject.definition_of(kind);
    if (crd == nullptr) continue;
    const bool is_mutated =
        has_mutating_webhook(subject.bundle, *crd) || has_mutating_webhook(subject.prerequisites, *crd);
    std::map<std::string, schema::Validator> validators;
    for (const ObjectId id : instances) {
      const Object& instance = subject.bundle[id];
      if (!schema::serves(*crd, instance.version)) continue;
      if (!validators.contains(instance.version)) {
        validators.try_emplace(instance.version, schema::schema_of(*crd, instance.version),
                               subject.assumptions.version);
      }
      append(findings, judge_instance(instance, validators.at(instance.version), is_mutated));
    }
  }
  return findings;
}

}  // namespace keelson::check
