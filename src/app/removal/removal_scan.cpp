#include "app/removal/removal_scan.hpp"

#include "base/text.hpp"
#include "cluster/resources.hpp"
#include "graph/removal_classes.hpp"
#include "manifest/kinds.hpp"

namespace keelson::app {
namespace {

using graph::is_custom;

// Up to this many, asking each for every kind costs less than first listing the kinds everywhere.
constexpr std::ptrdiff_t kFewNamespaces = 3;

class RemovalScanner {
 public:
  RemovalScanner(engine::Run& run, engine::ContentScan& scan, const safety::RemovalRequest& request,
                 const Objects& live, std::map<ObjectKey, safety::Objection>& kept)
      : run_(run), scan_(scan), request_(request), live_(live), kept_(kept) {
    for (const Object& object : live) {
      if (!kept.contains(object.key)) going_.push_back(&object);
    }
  }

  safety::ScanResult run() && {
    if (going_.empty()) return {};
    all_of(run_.loop(), {[this] { scan_containers(); }, [this] { find_users(); }});
    find_dependents();
    result_.namespaces_with_claims = scan_.namespaces_with_claims();
    return std::move(result_);
  }

 private:
  void keep_if(const std::function<bool(const ObjectKey&)>& is_in_doubt, const std::string& reason) {
    for (const Object* object : going_) {
      if (is_in_doubt(object->key)) kept_.try_emplace(object->key, safety::Objection{object->key, reason});
    }
  }

  void scan_containers() {
    for (const Object& object : live_) {
      if (object.key == kinds::kCrd) result_.crds.push_back({object.body, scan_.roots_of(object.body)});
      if (object.key == kinds::kNamespace && !kept_.contains(object.key)) result_.namespaces[object.key.name];
    }
    add_owned_crds();
    std::set<GroupKind> counted;
    for (const auto& definition : result_.crds) counted.insert(kind_defined_by(definition.crd));
    TaskGroup tasks{run_.loop()};
    for (auto& definition : result_.crds)
      tasks.spawn([&] { definition.instances = scan_.instances_of(definition.crd, &result_.namespaces); });
    for (auto& [name, contents] : result_.namespaces)
      tasks.spawn([&] { scan_.add_contents(name, counted, contents); });
    tasks.join();
  }

  // Only what is cluster-scoped can own a CRD.
  void add_owned_crds() {
    if (std::ranges::none_of(going_, [](const Object* object) { return object->key.ns.empty(); })) return;
    const auto cannot_tell = [this](const cluster::Error& error) {
      keep_if([](const ObjectKey& key) { return key.ns.empty() && is_custom(key); },
              "it may own a CRD, and CRDs cannot be read: " + error.message);
    };
    const auto listed =
        run_.api().list({.resource = cluster::resources::kCrds, .detail = cluster::Detail::Metadata});
    if (!listed) return cannot_tell(listed.error());
    for (const Json& item : listed->items) {
      auto roots = scan_.roots_of(item);
      if (!roots || roots->empty() || request_.keys.contains(key_of(item))) continue;
      const auto crd = run_.api().find(cluster::target_of(cluster::resources::kCrds, key_of(item)));
      if (!crd) return cannot_tell(crd.error());
      if (!crd->is_null()) result_.crds.push_back({*crd, std::move(roots)});
    }
  }

  // An owner's dependents are in its namespace, or anywhere if it has none. An operator makes any kind.
  void find_dependents() {
    std::map<std::string, bool> has_custom_owner;
    const auto add = [&](const ObjectKey& owner) {
      if ((owner.ns.empty() && !is_custom(owner)) || result_.namespaces.contains(owner.ns)) return;
      has_custom_owner[owner.ns] = has_custom_owner[owner.ns] || is_custom(owner);
    };
    for (const Object* object : going_) add(object->key);
    for (const auto& definition : result_.crds) {
      for (const safety::Dependent& instance : definition.instances.going) add(key_of(instance.object));
    }
    const auto operated = std::ranges::count_if(has_custom_owner, [](const auto& one) { return one.second; });
    if (operated > kFewNamespaces) instance_places_ = scan_.locate_instances();
    TaskGroup tasks{run_.loop()};
    for (const auto& [ns, is_operated] : has_custom_owner)
      tasks.spawn([&] { add_dependents(ns, is_operated && !ns.empty()); });
    tasks.join();
  }

  void add_dependents(const std::string& ns, bool all_kinds) {
    safety::ContentCount found = scan_.dependents_in(ns, all_kinds, instance_places_);
    if (found.unreadable && request_.act != safety::Act::Uninstall && !request_.permissions.delete_claims) {
      keep_if(
          [&](const ObjectKey& key) {
            return key.ns == ns && (key == kinds::kStatefulSet || is_custom(key));
          },
          format("it may own a claim, and {}; --delete-claims removes it", *found.unreadable));
    }
    for (safety::Dependent& dependent : found.going) {
      const ObjectKey key = key_of(dependent.object);
      if (key == kinds::kNamespace && !dependent.roots.empty() &&
          result_.namespaces.try_emplace(key.name).second)
        scan_.add_contents(key.name, {}, result_.namespaces.at(key.name));
      result_.dependents.push_back(std::move(dependent));
    }
  }

  void find_users() {
    std::set<std::string> namespaces;
    for (const Object* object : going_) {
      if (!safety::can_be_used(object->key)) continue;
      namespaces.insert(object->key.ns);
      for (safety::User& owner : scan_.owners_as_users(object->body))
        result_.users.push_back(std::move(owner));
    }
    std::set<ObjectKey> superseded;
    for (const Object& workload : request_.workloads) {
      result_.users.push_back(safety::user_of(workload, std::nullopt));
      if (request_.is_preview) superseded.insert(workload.key);
    }
    TaskGroup tasks{run_.loop()};
    for (const std::string& ns : namespaces) tasks.spawn([&] { add_users(ns, superseded); });
    tasks.join();
  }

  void add_users(const std::string& ns, const std::set<ObjectKey>& superseded) {
    const auto listed = scan_.each_workload(ns, [&](const Object& workload) {
      safety::User user = safety::user_of(workload, std::nullopt);
      std::erase_if(user.needs, [&](const ObjectKey& key) { return !request_.keys.contains(key); });
      if (user.needs.empty() || superseded.contains(workload.key)) return;
      user.roots = scan_.roots_of(workload.body);
      result_.users.push_back(std::move(user));
    });
    if (listed) return;
    // For lack of a right, only what no manifest can make again stays: or a narrow role could remove nothing.
    const bool is_forbidden = listed.error().fault == cluster::Fault::Forbidden;
    keep_if(
        [&](const ObjectKey& key) {
          return key.ns == ns && safety::can_be_used(key) &&
                 (!is_forbidden || key == kinds::kSecret || key == kinds::kClaim);
        },
        "a workload may still name it, and workloads cannot be listed: " + listed.error().message);
    if (!is_forbidden) return;
    run_.note({.severity = Severity::Warning,
               .code = "users-unknown",
               .message = format(
                   "cannot tell whether other workloads in namespace {} name what is being removed", ns),
               .notes = {listed.error().message},
               .help = "get the right to list Pods and the kinds that make them"});
  }

  engine::Run& run_;
  engine::ContentScan& scan_;
  const safety::RemovalRequest& request_;
  const Objects& live_;
  std::map<ObjectKey, safety::Objection>& kept_;
  std::vector<const Object*> going_;
  engine::ContentScan::InstancePlaces instance_places_;
  safety::ScanResult result_;
};

}  // namespace

safety::ScanResult scan_for_removal(engine::Run& run, engine::ContentScan& scan,
                                    const safety::RemovalRequest& request, const Objects& live,
                                    std::map<ObjectKey, safety::Objection>& kept) {
  return RemovalScanner{run, scan, request, live, kept}.run();
}

}  // namespace keelson::app
