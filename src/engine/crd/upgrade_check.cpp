#include "engine/crd/upgrade_check.hpp"

#include <algorithm>
#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "cluster/discovery.hpp"
#include "engine/crd/instance_check.hpp"
#include "engine/crd/managed_versions.hpp"
#include "engine/gate/content_scan.hpp"
#include "engine/plan/server_release.hpp"
#include "manifest/conditions.hpp"
#include "manifest/managed_fields.hpp"
#include "ownership/app_id.hpp"
#include "ownership/fields.hpp"
#include "schema/compare/compare.hpp"
#include "schema/compare/lineage.hpp"
#include "schema/crd_versions.hpp"

namespace keelson::engine {
namespace {

constexpr std::size_t kInstancesPerGuardPage = 250;
constexpr std::size_t kMostGuardNotes = 8;

std::vector<std::string> first_notes(std::vector<std::string> notes) {
  if (notes.size() <= kMostGuardNotes) return notes;
  const std::size_t omitted = notes.size() - kMostGuardNotes;
  notes.resize(kMostGuardNotes);
  notes.push_back(format("and {} more", omitted));
  return notes;
}

std::string count_text(const InstanceCount& contents) {
  const std::size_t unnamed = contents.count - contents.examples.size();
  return join(contents.examples, ", ") + (unnamed > 0 ? format(" and {} more", unnamed) : "");
}

bool is_about_cel(const CrdChange& change) { return change.type.starts_with("rule-"); }

// Gathers the evidence for one change, and words the verdict.
class CrdUpgradeCheck {
 public:
  CrdUpgradeCheck(cluster::Api& api, const Object& next, const Json& live, const Objects& bundle,
                  const CrdPolicy& policy)
      : api_(api), next_(next), live_(live), bundle_(bundle), policy_(policy) {}

  CrdVerdict judge(bool migrating) {
    // Instances of a CRD that was never established cannot exist.
    const bool established = has_condition(live_, "Established");
    if (established) {
      migrating = migrating || has_owners_in_dropped_versions();
      for (const auto& transition : schema::risky_transitions(live_, next_.body, migrating))
        examine(transition);
    }
    report_harms();
    report_unlisted();
    if (has_errors(diagnostics_)) return {CrdAction::Refuse, std::move(diagnostics_)};
    if (established) report_remaining_risks();
    return {migrating ? CrdAction::Migrate : CrdAction::Apply, std::move(diagnostics_), loses_,
            has_examined_};
  }

 private:
  const std::string& name() const { return next_.key.name; }

  bool has_owners_in_dropped_versions() {
    const auto dropped = schema::dropped_versions(live_, next_.body);
    const auto served = schema::served_versions(live_);
    if (dropped.empty() || served.empty()) return false;
    bool found = false;
    const cluster::Query query{.resource = instances_of(live_, served.front()),
                               .detail = cluster::Detail::Metadata};
    const auto listed = api_.each_page(query, [&](const cluster::Page& page) {
      found = std::ranges::any_of(page.items, [&](const Json& item) { return is_managed_in(item, dropped); });
      return !found;
    });
    if (!listed) unlisted_ = listed.error().message;
    return found;
  }

  void examine(const schema::VersionTransition& transition) {
    if (schema::serves(live_, transition.from)) return examine_through(transition.from, transition);
    const auto served = schema::served_versions(live_);
    if (served.empty()) {
      unlisted_ = "it serves no version";
    } else if (!schema::converts_by_webhook(live_)) {
      // Without conversion, the other versions show what they know of the same bytes.
      for (const auto& version : served) {
        examine_through(version, {.from = version, .to = transition.to, .validated = false});
      }
    }
    for (const CrdChange& risk : transition.risks)
      unseen_.push_back(format("{}: {}", transition.from, risk.path));
  }

  void examine_through(const std::string& version, const schema::VersionTransition& transition) {
    has_examined_ = true;
    // What a server makes of a format depends on its release.
    const bool changes_a_format =
        std::ranges::count(transition.risks, "format-changed", &CrdChange::type) > 0;
    const InstanceCheck trial{
        live_,   next_.body, transition,
        bundle_, policy_,    changes_a_format ? release_of_server(api_) : schema::oldest_known_version()};
    Impact impact;
    std::string listing;
    const auto visit = [&](const cluster::Page& page) {
      // Another resourceVersion means that the listing has started over.
      if (std::exchange(listing, page.resource_version) != page.resource_version) impact = {};
      for (const Json& instance : page.items) trial.examine(instance, impact);
      return true;
    };
    const auto listed =
        api_.each_page({.resource = instances_of(live_, version)}, visit, kInstancesPerGuardPage);
    if (!listed) unlisted_ = listed.error().message;
    for (const std::string& uid : staying_for_what_they_own(impact))
      impact.add(impact.leaving.at(uid).key, impact.leaving.at(uid).harms);
    examined_ = std::max(examined_, impact.examined);
    for (auto& [harm, contents] : impact.harms) {
      if (contents.count > harms_[harm].count) harms_[harm] = std::move(contents);
    }
  }

  // Those of the leaving instances that pruning will keep, such as one that owns a claim.
  safety::Uids staying_for_what_they_own(const Impact& impact) {
    std::map<std::string, safety::Uids> by_namespace;
    for (const auto& [uid, instance] : impact.leaving) by_namespace[instance.key.ns].insert(uid);
    if (by_namespace.empty()) return {};
    const auto served = cluster::discover(api_);
    const safety::Permissions permissions = pruning_permissions(policy_);
    safety::Uids staying;
    for (const auto& [ns, uids] : by_namespace) {
      const auto dependents =
          served ? judge_dependents(api_, *served, safety::Act::Prune, uids, ns, !ns.empty(), permissions)
                 : safety::ContentCount{};
      if (!served || (dependents.unreadable && !permissions.delete_claims))
        staying.insert(uids.begin(), uids.end());
      for (const safety::Dependent& dependent : dependents.going) {
        if (dependent.objection() != nullptr) staying.insert(dependent.roots.begin(), dependent.roots.end());
      }
    }
    return staying;
  }

  // An error, unless the user has accepted it.
  void object(Diagnostic diagnostic) {
    diagnostic.where = next_.where;
    if (includes(policy_.accept_data_loss, name())) {
      diagnostic.severity = Severity::Warning;
      diagnostic.help.clear();
    } else {
      diagnostic.help += format(", or pass `--accept-data-loss {}`", name());
    }
    diagnostics_.push_back(std::move(diagnostic));
  }

  void report_harms() {
    std::vector<std::string> lost_fields, losses, invalid_fields, rejections;
    for (const auto& [harm, contents] : harms_) {
      if (harm.problem.empty()) {
        lost_fields.push_back(harm.path);
        losses.push_back(format("{} is set in {}", harm.path, count_text(contents)));
      } else {
        if (!includes(invalid_fields, harm.path)) invalid_fields.push_back(harm.path);
        rejections.push_back(format("{} {}: {}", harm.path, harm.problem, count_text(contents)));
      }
    }
    if (!losses.empty()) {
      loses_ = some_of(lost_fields) + " in its instances";
      object({.code = "crd-loses-data",
              .message = format("live instances of CRD {} would lose {}", name(), some_of(lost_fields)),
              .notes = first_notes(std::move(losses)),
              .help = "keep the fields in the schema, or first remove them from the instances"});
    }
    if (!rejections.empty()) {
      object({.code = "crd-invalidates-instances",
              .message = format("live instances of CRD {} would become invalid at {}", name(),
                                some_of(invalid_fields)),
              .notes = first_notes(std::move(rejections)),
              .help = "first mend the instances"});
    }
  }

  void report_unlisted() {
    if (unlisted_.empty()) return;
    object({.code = "crd-instances-unlisted",
            .message =
                format("cannot tell whether changing CRD {} is safe: its instances cannot be listed", name()),
            .notes = {unlisted_},
            .help = "make them listable in all namespaces"});
  }

  void warn(Diagnostic diagnostic) {
    diagnostic.severity = Severity::Warning;
    diagnostic.where = next_.where;
    diagnostic.notes = first_notes(std::move(diagnostic.notes));
    diagnostics_.push_back(std::move(diagnostic));
  }

  void report_remaining_risks() {
    std::vector<std::string> risks, rules;
    for (const CrdChange& change : schema::compare_crds(live_, next_.body)) {
      if (change.risk == Risk::Harmless) continue;
      (is_about_cel(change) && examined_ > 0 ? rules : risks).push_back(to_string(change));
    }
    if (!risks.empty() && diagnostics_.empty()) {
      warn({.code = "crd-breaking-change",
            .message = format("CRD {} has {}; no live instance stands in the way, but other manifests and "
                              "clients may break",
                              name(), count_of(risks.size(), "breaking change")),
            .notes = std::move(risks)});
    }
    if (!rules.empty()) {
      warn({.code = "crd-rules-not-evaluated",
            .message = format("CRD {} has {} that keelson cannot try on its {}", name(),
                              count_of(rules.size(), "new CEL rule"), count_of(examined_, "live instance")),
            .notes = std::move(rules),
            .help = "an instance that breaks a rule keeps its data, but updates to it may be refused"});
    }
    if (!unseen_.empty() && examined_ > 0) {
      warn(
          {.code = "crd-unserved-fields",
           .message = format("CRD {} drops fields of a stored version that is no longer served, so their use "
                             "cannot be fully checked",
                             name()),
           .notes = std::move(unseen_)});
    }
  }

  cluster::Api& api_;
  const Object& next_;
  const Json& live_;
  const Objects& bundle_;
  const CrdPolicy& policy_;

  bool has_examined_ = false;
  std::size_t examined_ = 0;
  std::map<Harm, InstanceCount> harms_;
  std::string loses_;
  std::string unlisted_;  // Why instances could not be listed.
  std::vector<std::string> unseen_;
  Diagnostics diagnostics_;
};

Diagnostics frozen_changes(const Object& crd, const Json& live) {
  Diagnostics errors;
  if (!has_condition(live, "Established")) return errors;
  for (const auto* path : {"spec.scope", "spec.names.kind"}) {
    if (text_at(live, path) == text_at(crd.body, path)) continue;
    errors.push_back({.code = "crd-immutable-change",
                      .message = format("{} of CRD {} cannot change from {} to {}", path, crd.key.name,
                                        text_at(live, path), text_at(crd.body, path)),
                      .where = crd.where,
                      .help = "give the new CRD another name, or save the instances and delete this one"});
  }
  return errors;
}

// For a live CRD that is the later one, though it lacks something that ours has.
CrdVerdict defer_to_newer(const Object& crd, const Json& live) {
  const auto served = schema::served_versions(crd.body);
  const std::string help = "to go back to this definition on purpose, use `keelson crds ensure`";
  if (std::ranges::none_of(served, [&](const std::string& name) { return schema::serves(live, name); })) {
    return {CrdAction::Refuse,
            {{.code = "crd-outgrown",
              .message =
                  format("the live CRD {} is newer, and no longer serves {}", crd.key.name, some_of(served)),
              .where = crd.where,
              .help = help}}};
  }
  std::vector<std::string> changes;
  for (const CrdChange& change : schema::compare_crds(crd.body, live)) {
    if (change.risk != Risk::Harmless) changes.push_back(to_string(change));
  }
  return {CrdAction::KeepLive,
          {{.severity = changes.empty() ? Severity::Note : Severity::Warning,
            .code = "crd-kept-newer",
            .message = format("keeping the live CRD {}, which is newer than this one", crd.key.name),
            .where = crd.where,
            .notes = first_notes(std::move(changes)),
            .help = help}}};
}

}  // namespace

CrdPolicy crd_policy_of(const ApplyPlan& plan) {
  CrdPolicy policy{.manager = plan.policy.manager,
                   .accept_data_loss = plan.policy.accept_data_loss,
                   .never_downgrade = plan.policy.never_downgrade_crds,
                   .prunes = plan.policy.prune,
                   .permissions = plan.policy.permissions};
  for (const Object& object : plan.left_out) policy.left_out.insert(object.key);
  return policy;
}

CrdVerdict judge_crd_upgrade(cluster::Api& api, const Object& crd, const Json& live, const Objects& bundle,
                             const CrdPolicy& policy) {
  if (live.is_null() || is_terminating(live)) return {};
  if (Diagnostics errors = frozen_changes(crd, live); !errors.empty())
    return {CrdAction::Refuse, std::move(errors)};
  // The server refuses a CRD without a storage version, in better words than a comparison would find.
  if (schema::storage_version(crd.body).empty()) return {};

  std::vector<std::string> apps;
  for (const ownership::AppId& app : ownership::other_apps(live, ownership::app_with_manager(policy.manager)))
    apps.push_back(to_string(app));
  const bool is_newer = policy.never_downgrade && schema::is_newer(live, crd.body);
  if ((is_newer || policy.keeps_covering || !apps.empty()) && schema::covers(live, crd.body)) {
    Diagnostic kept{
        .severity = Severity::Note,
        .code = "crd-kept-newer",
        .message = format("keeping the live CRD {}, which has all that this one has, and more", crd.key.name),
        .where = crd.where};
    if (!apps.empty()) kept.notes.push_back("it belongs to " + some_of(apps));
    return {CrdAction::KeepLive, {std::move(kept)}};
  }
  if (is_newer) return defer_to_newer(crd, live);
  return CrdUpgradeCheck{api, crd, live, bundle, policy}.judge(schema::needs_migration(live, crd.body));
}

CrdVerdict judge_migration(cluster::Api& api, const Json& live, const CrdPolicy& policy) {
  return CrdUpgradeCheck{api, make_object(live), live, {}, policy}.judge(true);
}

}  // namespace keelson::engine
