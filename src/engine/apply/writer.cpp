#include "engine/apply/writer.hpp"

#include <algorithm>
#include <functional>
#include "base/text.hpp"
#include "cluster/resources.hpp"
#include "engine/apply/leftovers.hpp"
#include "engine/apply/predecessor.hpp"
#include "engine/apply/replacement.hpp"
#include "engine/apply/write_errors.hpp"
#include "engine/wait/deletion.hpp"
#include "graph/references.hpp"
#include "manifest/kinds.hpp"
#include "manifest/labels.hpp"
#include "ownership/other_tools.hpp"
#include "schema/compare/lineage.hpp"
#include "schema/field_names.hpp"

namespace keelson::engine {
namespace {

// How long an operator gets to make a namespace, once nothing else is under way.
constexpr Duration kNamespaceMayAppear = 30s;

// A refusal that lasts this long is worth showing, though it may still pass.
constexpr Duration kWorrying = 10s;

// How long a webhook's cache, or an operator, may take to follow what the run has changed.
constexpr Duration kOthersNotice = 4s;

// A controller may write an object's status between our look and our apply.
bool differs(const Json& before, const Json& after, std::string_view manager) {
  const auto changed = [&](std::string_view path) { return at(before, path) != at(after, path); };
  if (!changed("metadata.resourceVersion")) return false;
  return at(after, "metadata.generation").is_null() || changed("metadata.generation") ||
         changed("metadata.labels") || changed("metadata.annotations") ||
         applied_entry(before, manager) != applied_entry(after, manager);
}

// It differs after any change to the spec.
std::string edition_of(const Json& object) {
  return format("{}/{}", uid_of(object), integer_at(object, "metadata.generation").value_or(0));
}

bool bears_on_rights(const ObjectKey& key) {
  return key.group == kinds::kRole.group || key == kinds::kServiceAccount || key.kind.ends_with("Class");
}

}  // namespace

bool is_only_ours(const Json& live, std::string_view manager) {
  return std::ranges::all_of(managed_entries(live), [&](const Json& entry) {
    return text_at(entry, "manager") == manager || !text_at(entry, "subresource").empty();
  });
}

Json body_to_send(Json manifest, const ObjectPlan& planned, const Json& live, const ApplyPolicy& policy) {
  if (!policy.label.empty())
    set_label(manifest, policy.label, ownership::label_value(key_of(manifest), planned.origin));
  if (planned.release) ownership::add_helm_marks(manifest, *planned.release);
  schema::erase_fields_named(manifest, planned.unknown_fields);
  settle_blanks(manifest, live, policy.manager);
  ownership::keep_injected_labels(manifest, live);
  ownership::omit_external_fields(manifest, planned.external, live, policy.manager);
  return manifest;
}

// The tries at one object.
class Writer::Attempts {
 public:
  Attempts(Writer& writer, ObjectId id, const Json& manifest, StepContext& context)
      : writer_(writer),
        apply_(writer.apply_),
        run_(apply_.run),
        policy_(apply_.plan.policy),
        id_(id),
        object_(apply_.object(id)),
        planned_(apply_.plan.object_plans[id]),
        current_(apply_.state.objects[id]),
        live_(current_.live.object),
        manifest_(manifest),
        target_(apply_.target(id)),
        context_(context),
        action_(current_.action.value_or(Action::Unchanged)),
        may_inherit_(planned_.mode != ApplyMode::KeepLive) {}

  Result<Action, StepFailure> run() {
    if (planned_.runs_again) replace();
    for (Backoff backoff{run_.loop(), 50ms, 1s};;) {
      auto sent = prepare();
      if (sent && is_conditional() && was_overtaken()) return changed_meanwhile(object_.key);
      if (sent) sent = send();
      if (sent && is_settled()) return action_;
      if (sent || remedy(sent.error())) continue;
      if (auto waited = wait_out(sent.error()); !waited) return waited.error();
      backoff.pause();
    }
  }

 private:
  void refresh() { current_.live = cluster::look_at(run_.api(), target_, cluster::Detail::Whole); }

  // Such a write goes ahead only over the CRD that was judged, so that replicas cannot undo each other's.
  bool is_conditional() const {
    return policy_.never_downgrade_crds && object_.key == kinds::kCrd && planned_.mode != ApplyMode::KeepLive;
  }

  bool was_overtaken() const {
    if (live_.is_null() || edition_of(live_) == judged_edition_) return false;
    return !schema::is_written_as(live_, object_.body) || schema::is_newer(live_, object_.body);
  }

  Json body() const {
    Json whole = body_to_send(manifest_, planned_, live_, policy_);
    return is_conditional() ? schema::as_successor(std::move(whole), object_.body, live_) : std::move(whole);
  }

  static StepFailure changed_meanwhile(const ObjectKey& crd) {
    return {.diagnostic = {.code = "crd-changed-meanwhile",
                           .message = format("another writer changed CRD {} during this run", crd.name),
                           .help = "run the same command again"},
            .aborts = true};
  }

  cluster::Reply<> prepare() {
    if (is_terminating(live_)) {
      const auto say = [this](const std::string& reason) {
        context_.waiting({"an old one must go first: " + reason});
      };
      if (auto gone = until_gone(apply_.tracker, target_, live_, say); !gone) return gone.error();
      current_.live = {};
    }
    const bool needs_values =
        !planned_.external.empty() || drops_cluster_ip(manifest_, live_, policy_.manager);
    if (needs_values && !current_.live.is_absent() && current_.live.detail != cluster::Detail::Whole)
      refresh();
    // Before the apply if we may, so that leftovers cannot clash with it and a workload rolls out only once.
    if (policy_.force_conflicts || has_applied_) {
      if (auto inherited = inherit(); !inherited) return inherited.error();
    }
    if (is_conditional() && !current_.live.is_known()) refresh();
    if (is_conditional() && current_.live.error) return *current_.live.error;
    return {};
  }

  // A server that did not know a custom kind yet may have told the preflight that the object was absent.
  bool was_overlooked(const Json& written) const {
    const auto created = parse_time(text_at(written, "metadata.creationTimestamp"));
    return !is_built_in_group(object_.key.group) && created && *created + 1s <= began_;
  }

  cluster::Reply<> send() {
    const cluster::WriteOptions options{
        .manager = policy_.manager, .force = tried_.contains(Remedy::Force), .detail = detail_needed()};
    const Json whole = body();
    if (auto ignored = ignored_change(whole, live_, policy_.manager)) return std::move(*ignored);
    auto written = run_.api().patch(target_, cluster::Patch::Apply, whole, options);
    if (!written) return written.error();
    // An earlier attempt may have created it, and lost its reply.
    const bool was_retried = !written->created && current_.live.is_absent() &&
                             !was_overlooked(written->object) &&
                             is_only_ours(written->object, policy_.manager);
    written->created = written->created || was_retried;
    record(std::move(*written), options.detail);
    // By now it may have a status, of which no watch would tell.
    if (was_retried && options.detail != detail_needed()) refresh();
    return {};
  }

  // False if the reply shows that it must be applied once more.
  bool is_settled() const { return !is_terminating(live_) && !entries_to_inherit(); }

  // The managedFields that give us what the next apply is to remove.
  std::optional<JsonArray> entries_to_inherit() const {
    if (!may_inherit_) return std::nullopt;
    if (planned_.unwanted.empty() || live_.is_null())
      return ownership::upgrade_managed_fields(live_, policy_.manager);
    return ownership::take_added_fields(live_, planned_.unwanted, policy_.manager);
  }

  cluster::Detail detail_needed() const {
    // A new CRD is large, and has no status yet.
    if (object_.key == kinds::kCrd && current_.live.is_absent()) return cluster::Detail::Metadata;
    const bool whole = !planned_.external.empty() || health::depends_on_status(object_, policy_.wait_for);
    return whole ? cluster::Detail::Whole : cluster::Detail::Metadata;
  }

  cluster::Reply<> inherit() {
    auto entries = entries_to_inherit();
    if (!entries) return {};
    Json change;
    make_at(change, "metadata.managedFields") = std::move(*entries);
    make_at(change, "metadata.resourceVersion") = at(live_, "metadata.resourceVersion");
    auto written = run_.api().patch(target_, cluster::Patch::Merge, change, {.manager = policy_.manager});
    if (!written) {
      refresh();
      return written.error();
    }
    may_inherit_ = false;
    record(std::move(*written), cluster::Detail::Whole);
    return {};
  }

  void record(cluster::Written written, cluster::Detail detail) {
    const bool changed = written.created || differs(live_, written.object, policy_.manager);
    if (written.created) ++writer_.created_[object_.key.group_kind()];
    if (written.created && action_ != Action::Replaced) action_ = Action::Created;
    if (changed && action_ == Action::Unchanged) action_ = Action::Configured;
    if (changed) {
      writer_.last_change_ = current_.changed_at = run_.loop().now();
      context_.changed_something();
      if (object_.key == kinds::kCrd && !written.created) {
        writer_.changed_schemas_.insert(kind_defined_by(object_.body));
      }
      writer_.changed_rights_ = writer_.changed_rights_ || bears_on_rights(object_.key);
    }
    has_applied_ = true;
    judged_edition_ = edition_of(written.object);
    current_.live = {std::move(written.object), detail};
    for (std::string& warning : written.warnings) run_.note(server_warning(object_, std::move(warning)));
  }

  // True if something was done about the error, so that it is worth trying again at once.
  bool remedy(const cluster::Error& error) {
    if (shows_stale_view(error)) {
      refresh();
      return true;
    }
    if (current_.live.is_absent() && make_room(error)) return true;
    const Remedy next = next_remedy(error, object_, !current_.live.is_absent(), policy_, tried_);
    if (next != Remedy::Replace) tried_.insert(next);
    switch (next) {
      case Remedy::Force:
        if (auto warning = override_warning(object_, error, "overriding what others set on"))
          run_.note(std::move(*warning));
        return true;
      case Remedy::ClearDefaults:
        return mend(
            [&] { return patch_for_blocking_defaults(manifest_, live_, error, policy_.force_conflicts); });
      case Remedy::Merge: return merge(body_to_send(manifest_, planned_, live_, policy_)).has_value();
      case Remedy::MendVersions:
        return mend([&] { return patch_for_lost_versions(live_, apply_.state.catalog); });
      case Remedy::Replace: return replace();
      case Remedy::None: break;
    }
    return false;
  }

  // Once, unless another new object may have taken the room.
  bool make_room(const cluster::Error& error) {
    const std::size_t rivals = writer_.created_[object_.key.group_kind()];
    if (rivals == rivals_when_room_was_made_ || !prune_predecessor(apply_, id_, body(), error, context_))
      return false;
    rivals_when_room_was_made_ = rivals;
    writer_.last_change_ = run_.loop().now();
    last_fault_.reset();
    // A quota is counted anew a moment later.
    writer_.changed_rights_ = true;
    return true;
  }

  bool shows_stale_view(const cluster::Error& error) {
    // The other manager may just have taken a field that is left to others.
    if (error.fault == cluster::Fault::FieldConflict)
      return !planned_.external.empty() && !std::exchange(has_looked_again_, true);
    return is_conditional() &&
           (error.fault == cluster::Fault::Stale || error.fault == cluster::Fault::AlreadyExists);
  }

  // The patch is made from the object as it is now, and may be conditional on that.
  bool mend(const std::function<Json()>& make_patch) {
    for (;;) {
      refresh();
      const Json patch = live_.is_null() ? Json() : make_patch();
      if (patch.is_null()) return false;
      const auto merged = merge(patch);
      if (!failed_with(merged, cluster::Fault::Stale)) return merged.has_value();
    }
  }

  // It leaves its fields with an Update entry, which the next apply must inherit.
  cluster::Reply<> merge(const Json& patch) {
    auto written = run_.api().patch(target_, cluster::Patch::Merge, patch, {.manager = policy_.manager});
    if (!written) return written.error();
    may_inherit_ = true;
    record(std::move(*written), cluster::Detail::Whole);
    return {};
  }

  bool replace() {
    refresh();
    if (current_.live.is_absent()) return !std::exchange(has_looked_again_, true);
    if (current_.live.error) return false;
    const safety::Verdict verdict = may_replace(run_.api(), apply_.plan, object_, live_);
    if (!verdict) {
      objection_ = verdict.error();
      return false;
    }
    auto removed = delete_for_replace(apply_, id_, *verdict,
                                      body_to_send(manifest_, planned_, live_, policy_), context_);
    if (!removed) {
      replacement_refused_ = removed.error();
      return false;
    }
    objection_ = removed->objection;
    if (objection_) return false;
    current_.loses = verdict->loses;
    action_ = Action::Replaced;
    tried_.insert(Remedy::Replace);
    current_.live = {};
    return true;
  }

  bool may_be_cured(const cluster::Error& error, Duration refused_for) const {
    if (error.fault != cluster::Fault::Denied && !planned_.schema_may_change) return false;
    const bool others_are_written = std::ranges::any_of(
        apply_.plan.object_plans,
        [this](const ObjectPlan& other) { return &other != &planned_ && other.writes(); });
    // The first of those writes may still be on their way.
    return (others_are_written && refused_for < 500ms) ||
           (writer_.last_change_ && run_.loop().now() < *writer_.last_change_ + kOthersNotice);
  }

  // Fails unless the refusal may pass.
  StepResult wait_out(const cluster::Error& first_error) {
    const cluster::Error error = std::exchange(replacement_refused_, std::nullopt).value_or(first_error);
    const Instant now = run_.loop().now();
    if (std::exchange(last_fault_, error.fault) != error.fault) refused_since_ = now;
    const Duration refused_for = now - refused_since_;
    if (is_fatal(error))
      return StepFailure{.diagnostic = explain(error, "apply " + to_string(object_.key)), .aborts = true};
    if (object_.key == kinds::kPod && error.cause == cluster::Cause::AccountNotFound)
      return until_account_exists();
    const RecentChanges recent{writer_.changed_schemas_.contains(object_.key.group_kind()),
                               writer_.changed_rights_, may_be_cured(error, refused_for)};
    if (const auto grace = retry_window(error, recent); grace && refused_for >= *grace) {
      // A webhook may quote the old values too.
      if (object_.key == kinds::kSecret) run_.redactor().learn(run_.api().find(target_).value_or(nullptr));
      StepFailure refusal =
          explain_refusal(object_.key, with_precise_blame(error, manifest_, live_), "apply");
      if (objection_) add_objection(refusal.diagnostic, *objection_);
      return refusal;
    }
    context_.waiting({error.message, refused_for > kWorrying, error.webhook});
    if (error.fault == cluster::Fault::NamespaceMissing) context_.stuck(now - kNamespaceMayAppear);
    if (error.fault != cluster::Fault::WebhookDown) return {};
    if (error.cause == cluster::Cause::NoServicePort && refused_for >= kPortMayAppear)
      context_.stuck(now - kPortMayAppear);
    context_.blocked_by(writer_.webhooks_.steps_behind(id_, error.webhook));
    return writer_.webhooks_.unblock(id_, {error.message, true, error.webhook}, refused_for);
  }

  // A controller makes the default account a moment after its namespace.
  StepResult until_account_exists() {
    const std::string account = graph::account_of(object_).name;
    const auto exists = [&](cluster::Change change, const Json&) {
      if (change == cluster::Change::Deleted)
        context_.waiting({format("ServiceAccount {} does not exist", account)});
      return change == cluster::Change::Present;
    };
    std::ignore =
        apply_.tracker.until({cluster::resources::kServiceAccounts, target_.ns, account}, Json(), exists);
    return {};
  }

  Writer& writer_;
  ApplyContext& apply_;
  Run& run_;
  const ApplyPolicy& policy_;
  ObjectId id_;
  const Object& object_;
  const ObjectPlan& planned_;
  ObjectState& current_;
  const Json& live_;
  const Json& manifest_;
  cluster::Target target_;
  StepContext& context_;

  Action action_;
  WallTime began_ = run_.loop().wall_time();
  std::string judged_edition_ = edition_of(live_);
  bool may_inherit_;
  std::set<Remedy> tried_;
  bool has_applied_ = false, has_looked_again_ = false;
  std::optional<std::size_t> rivals_when_room_was_made_;
  std::optional<cluster::Error> replacement_refused_;
  std::optional<safety::Objection> objection_;
  std::optional<cluster::Fault> last_fault_;
  Instant refused_since_;
};

Result<Action, StepFailure> Writer::write(ObjectId id, const Json& manifest, StepContext& context) {
  return Attempts{*this, id, manifest, context}.run();
}

}  // namespace keelson::engine
