#include "support/fake_controllers.hpp"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "manifest/kinds.hpp"
#include "support/fake_admission.hpp"
#include "support/fake_status.hpp"

namespace keelson::test::fake {
namespace {

Json bare_object(std::string_view api_version, std::string_view kind, std::string_view ns,
                 std::string_view name) {
  return JsonObject{{"apiVersion", api_version},
                    {"kind", kind},
                    {"metadata", JsonObject{{"namespace", ns}, {"name", name}}}};
}

// What goes when a Namespace or a CRD does.
std::vector<ObjectKey> contents_of(const Store& store, const ObjectKey& container) {
  const GroupKind defined = kind_defined_by(store.get(container));
  std::vector<ObjectKey> contents;
  for (const auto& [key, object] : store.objects()) {
    if (container == kinds::kNamespace ? key.ns == container.name : key.group_kind() == defined)
      contents.push_back(key);
  }
  return contents;
}

// Whether what the object needs in order to run is there.
bool can_start(const Store& store, const Json& object) {
  const ObjectKey key = key_of(object);
  if (key == kinds::kApiService && !at(object, "spec.service").is_null()) {
    return has_backend(store, text_at(object, "spec.service.namespace"),
                       text_at(object, "spec.service.name"));
  }
  if (!is_workload(key) || key == kinds::kPod) return true;
  Json pod = bare_object("v1", "Pod", key.ns, key.name);
  make_at(pod, "metadata.labels") = at(at(object, *pod_template_path(key)), "metadata.labels");
  return !call_webhooks(store, pod, "CREATE");
}

}  // namespace

void Controllers::catch_up() {
  // A copy, since reacting makes the history grow.
  while (seen_ < store_.history().size()) react(Revision(store_.history()[seen_++]));
}

void Controllers::make_ready(const ObjectKey& key) { set_status(key, status_for(store_.get(key), true)); }

void Controllers::react(const Revision& revision) {
  const ObjectKey& key = revision.key;
  const Json& object = *revision.after;
  if (revision.removed) {
    collect_after(key, object);
  } else if (is_terminating(object)) {
    if (!is_terminating(*revision.before)) terminate(key, object);
    finish_emptying(key);
  } else if (!revision.before ||
             at(object, "metadata.generation") != at(*revision.before, "metadata.generation")) {
    roll_out(key, object);
  }

  if (key == kinds::kNamespace && !revision.before) {
    server_.put_directly(bare_object("v1", "ServiceAccount", key.name, "default"));
    server_.put_directly(bare_object("v1", "ConfigMap", key.name, "kube-root-ca.crt"));
  }
  if (makes_pods && key == kinds::kDeployment) update_pod(key);
  if (key == kinds::kService || is_workload(key)) update_endpoints(key.ns);
}

void Controllers::roll_out(const ObjectKey& key, const Json& object) {
  const auto is_current = [this, key, uid = string_at(object, "metadata.uid"),
                           generation = at(object, "metadata.generation")] {
    return uid_of(store_.get(key)) == uid && at(store_.get(key), "metadata.generation") == generation;
  };
  // A status that is there from the start was put there by the test.
  const bool is_preset = at(object, "metadata.generation") == 1 && !at(object, "status").is_null() &&
                         (key != kinds::kCrd || !at(object, "status.conditions").is_null());
  if (is_preset || !is_current()) return;

  const Fate fate = fates.contains(key) ? fates.at(key) : Fate{};
  set_status(key, status_for(object, false));
  if (!fate.after) return;
  schedule(
      *fate.after, [=, this] { return !is_current() || can_start(store_, store_.get(key)); },
      [=, this] {
        if (!is_current()) return;
        if (fate.status.is_null()) return make_ready(key);
        Json status = fate.status;
        make_at(status, "observedGeneration") = at(store_.get(key), "metadata.generation");
        set_status(key, status);
      });
}

void Controllers::terminate(const ObjectKey& key, const Json& object) {
  if (key == kinds::kNamespace || key == kinds::kCrd) {
    for (const ObjectKey& content : contents_of(store_, key)) store_.request_removal(content);
  }
  for (const std::string& name : strings_at(object, "metadata.finalizers")) {
    const auto found = finalizers.find(name);
    if (found == finalizers.end()) continue;
    const auto is_attended = [this, by = found->second.by] { return !by || is_serving(store_.get(*by)); };
    schedule(found->second.after, is_attended, [this, key, name] {
      Json released = store_.get(key);
      if (!is_terminating(released)) return;
      std::vector<std::string> left = strings_at(released, "metadata.finalizers");
      std::erase(left, name);
      make_at(released, "metadata.finalizers") = to_array(left);
      store_.put(std::move(released));
    });
  }
}

// The garbage collector, and whatever was waiting for this object to go.
void Controllers::collect_after(const ObjectKey& key, const Json& removed) {
  std::set<std::string_view> alive;
  std::vector<Stored> dependents;
  for (const auto& [other, object] : store_.objects()) {
    alive.insert(uid_of(*object));
    const auto is_it = [&](const Json& owner) { return text_at(owner, "uid") == uid_of(removed); };
    if (std::ranges::any_of(items_at(*object, "metadata.ownerReferences"), is_it))
      dependents.push_back(object);
  }
  for (const Stored& dependent : dependents) {
    const auto is_alive = [&](const Json& owner) { return alive.contains(text_at(owner, "uid")); };
    if (std::ranges::none_of(items_at(*dependent, "metadata.ownerReferences"), is_alive)) {
      store_.request_removal(key_of(*dependent));
    }
  }

  finish_emptying(kinds::kNamespace.key("", key.ns));
  if (const Resource* resource = store_.catalog().find(key.group_kind())) {
    finish_emptying(kinds::kCrd.key("", resource->plural + "." + key.group));
  }
}

void Controllers::finish_emptying(const ObjectKey& container) {
  const Json& object = store_.get(container);
  if (!is_terminating(object) || !items_at(object, "metadata.finalizers").empty()) return;
  if (contents_of(store_, container).empty()) store_.erase(container);
}

void Controllers::update_pod(const ObjectKey& deployment) {
  const Json& owner = store_.get(deployment);
  if (owner.is_null() || is_terminating(owner)) return;
  Json pod = bare_object("v1", "Pod", deployment.ns, deployment.name + "-pod");
  make_at(pod, "metadata.labels") = at(owner, "spec.template.metadata.labels");
  make_at(pod, "metadata.ownerReferences")
      .emplace_array()
      .emplace_back(JsonObject{{"apiVersion", "apps/v1"},
                               {"kind", "Deployment"},
                               {"name", deployment.name},
                               {"uid", uid_of(owner)}});
  make_at(pod, "status") = status_for(pod, is_serving(owner));
  if (is_serving(owner) || can_start(store_, owner)) return server_.put_directly(std::move(pod));
  store_.erase(key_of(pod));
}

void Controllers::update_endpoints(const std::string& ns) {
  for (const Stored& service : store_.all_of(kinds::kService.group_kind())) {
    const ObjectKey key = key_of(*service);
    if (key.ns != ns || is_terminating(*service)) continue;
    Json slice = bare_object("discovery.k8s.io/v1", "EndpointSlice", ns, key.name + "-slice");
    make_at(slice, "metadata.labels") = JsonObject{{"kubernetes.io/service-name", key.name}};
    make_at(slice, "metadata.ownerReferences")
        .emplace_array()
        .emplace_back(JsonObject{
            {"apiVersion", "v1"}, {"kind", "Service"}, {"name", key.name}, {"uid", uid_of(*service)}});
    JsonArray& endpoints = make_at(slice, "endpoints").emplace_array();
    if (has_backend(store_, ns, key.name))
      make_at(endpoints.emplace_back(nullptr), "conditions.ready") = true;
    server_.put_directly(std::move(slice));
  }
}

void Controllers::set_status(const ObjectKey& key, const Json& status) {
  if (status.is_null()) return;
  Json object = store_.get(key);
  make_at(object, "status") = status;
  store_.put(std::move(object));
}

void Controllers::schedule(Duration delay, const std::function<bool()>& condition,
                           const std::function<void()>& work) {
  if (delay == 0s && condition()) return work();
  tasks_.spawn([this, condition, work, due = loop_.now() + delay] {
    loop_.sleep_until(due);
    store_.changed().wait(condition);
    work();
    catch_up();
  });
}

}  // namespace keelson::test::fake
