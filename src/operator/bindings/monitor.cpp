#include "operator/bindings/monitor.hpp"

#include <set>

#include "base/text.hpp"
#include "cluster/field_selector.hpp"
#include "cluster/resources.hpp"
#include "operator/jq/report.hpp"

namespace keelson::modules {
namespace {

// However many namespaces a binding has, each of which misses the kind.
constexpr Duration kBetweenLooksForKind = 2s;

std::set<std::string> or_all(const std::set<std::string>& names) {
  return names.empty() ? std::set<std::string>{""} : names;
}

}  // namespace

Monitor::Monitor(Context context, SharedWatches& watches, KindFinder& kinds, KubernetesBinding binding,
                 Resource resource, Location hook, std::string module)
    : context_(context),
      watches_(watches),
      kinds_(kinds),
      binding_(std::move(binding)),
      resource_(std::move(resource)),
      hook_(std::move(hook)),
      module_(std::move(module)),
      listing_changed_(context.loop()),
      following_(context.loop()),
      namespace_follower_(context.loop()) {
  if (!resource_.namespaced) {
    enter_namespace("");
  } else if (binding_.namespace_labels) {
    follow_namespaces();
  } else {
    for (const std::string& ns : or_all(binding_.namespaces)) enter_namespace(ns);
  }
}

Result<> Monitor::wait_until_listed() {
  listing_changed_.wait([this] { return unlisted_ == 0 || trouble_; });
  return unlisted_ == 0 ? Result<>{} : *trouble_;
}

// Lists, follows the changes, and lists again whenever some may have been missed.
void Monitor::spawn_follower(TaskGroup& tasks, cluster::Query query, Lister list, OnSighting on_change) {
  ++unlisted_;
  tasks.spawn([this, query = std::move(query), list = std::move(list), on_change = std::move(on_change)] {
    cluster::Query current = query;
    auto subscription = std::make_unique<Subscription>(watches_, current);
    for (bool is_first = true;; is_first = false) {
      for (Backoff backoff{context_.loop(), 500ms, 10s};; backoff.pause()) {
        if (current.resource != resource_ && current.resource.group_kind() == resource_.group_kind()) {
          current.resource = resource_;
          subscription = std::make_unique<Subscription>(watches_, current);
        }
        const Result<> listed = list(*subscription);
        if (listed) break;
        report(listed.error());
      }
      // The same trouble is news if it comes again.
      if (following_.is_set()) trouble_.reset();
      if (is_first) --unlisted_;
      listing_changed_.notify_all();
      following_.wait();
      while (const auto change = subscription->next()) on_change(*change);
    }
  });
}

void Monitor::follow_namespaces() {
  const Lister list = [this](Subscription& subscription) -> Result<> {
    std::set<std::string> left;
    for (const auto& [ns, tasks] : followers_) left.insert(ns);
    const auto listed = subscription.list([&](const Sighting& ns) {
      left.erase(ns.key.name);
      enter_namespace(ns.key.name);
      return true;
    });
    if (!listed) return explain(listed.error(), "watch namespaces");
    for (const std::string& ns : left) leave_namespace(ns);
    return {};
  };
  spawn_follower(namespace_follower_,
                 {.resource = cluster::resources::kNamespaces,
                  .labels = *binding_.namespace_labels,
                  .detail = cluster::Detail::Metadata},
                 list, [this](const Sighting& ns) {
                   return ns.is_gone ? leave_namespace(ns.key.name) : enter_namespace(ns.key.name);
                 });
}

// A watch for each name, since a role may allow no more than that.
void Monitor::enter_namespace(const std::string& ns) {
  if (followers_.contains(ns)) return;
  TaskGroup& tasks = *(followers_[ns] = std::make_unique<TaskGroup>(context_.loop()));
  for (const std::string& name : or_all(binding_.names)) {
    std::string fields = binding_.fields;
    if (!name.empty()) fields.append(fields.empty() ? "" : ",").append(cluster::name_selector(name));
    spawn_follower(
        tasks, {resource_, ns, binding_.labels, fields},
        [this, scope = ObjectName{ns, name}](Subscription& subscription) {
          return list_scope(subscription, scope);
        },
        [this](const Sighting& change) {
          if (auto taken = take(change); !taken) report(std::move(taken.error()));
        });
  }
}

void Monitor::leave_namespace(const std::string& ns) {
  followers_.extract(ns);
  snapshot_.doubt({ns, ""});
  tell(snapshot_.erase_doubted({ns, ""}));
}

Result<> Monitor::list_scope(Subscription& subscription, const ObjectName& scope) {
  snapshot_.doubt(scope);
  Result<> taken;
  const auto listed = subscription.list([&](const Sighting& sighting) {
    snapshot_.confirm({sighting.key.ns, sighting.key.name});
    taken = take(sighting);
    // Once the hook runs, one odd object must not hide the others from it.
    if (!taken && following_.is_set()) report(std::exchange(taken, {}).error());
    return taken.has_value();
  });
  if (failed_with(listed, cluster::Fault::NotFound)) look_for_kind();
  if (!listed) return explain(listed.error(), "watch " + to_string(resource_.group_kind()));
  if (taken) tell(snapshot_.erase_doubted(scope));
  return taken;
}

// A CRD's upgrade may retire the version that was preferred when the binding began.
void Monitor::look_for_kind() {
  if (context_.loop().now() < next_look_for_kind_) return;
  next_look_for_kind_ = context_.loop().now() + kBetweenLooksForKind;
  const auto found = kinds_.find_afresh(binding_.api_version, binding_.kind);
  if (found && found->group_kind() == resource_.group_kind() && found->namespaced == resource_.namespaced)
    resource_ = *found;
}

// An object that the filter fails on stays as it was, unless it is gone.
Result<> Monitor::take(const Sighting& sighting) {
  const ObjectName name{sighting.key.ns, sighting.key.name};
  // One stored object looks different in each version of its API.
  const std::string version = sighting.version.empty() ? "" : sighting.version + " " + sighting.api_version;
  if (!sighting.is_gone && snapshot_.has(name, version)) return {};
  Item item;
  if (!binding_.jq_filter.empty()) {
    auto result = context_.jq.run(binding_.jq_filter, sighting.text);
    if (!result && sighting.is_gone) tell(snapshot_.erase(name));
    if (!result) return explain(result.error(), "jqFilter", sighting.key);
    item.filter_result = std::move(*result);
  }
  if (binding_.keeps_objects) item.object = std::make_shared<const std::string>(sighting.text);
  tell(sighting.is_gone ? snapshot_.erase(name, std::move(item))
                        : snapshot_.put(name, sighting.uid, version, std::move(item)));
  return {};
}

void Monitor::tell(ObjectEvents events) {
  for (ObjectEvent& event : events) {
    if (on_event && binding_.events.contains(event.type)) on_event(std::move(event));
  }
}

void Monitor::report(Diagnostic trouble) {
  trouble.message.insert(0, binding_.place + ": ");
  trouble.where = hook_;
  if (following_.is_set() && trouble != trouble_) context_.journal.report(trouble, {{"module", module_}});
  trouble_ = std::move(trouble);
  listing_changed_.notify_all();
}

}  // namespace keelson::modules
