#include "cluster/tracker.hpp"

#include "base/tasks.hpp"
#include "base/text.hpp"
#include "cluster/field_selector.hpp"
#include "manifest/kinds.hpp"

namespace keelson::cluster {
namespace {

// Versions of one resource are ordered numbers on every server that etcd backs. Others get a watch each.
std::optional<long long> version_number(const Json& object) {
  return parse_integer(text_at(object, "metadata.resourceVersion"));
}

// How long one server of a cluster may not know a kind that another has accepted an object of.
constexpr Duration kLongestLag = 10s;

}  // namespace

void slim_down(Json& object) {
  erase_at(object, "metadata.managedFields");
  if (text_at(object, "kind") != kinds::kCrd.kind) return;
  if (Json* versions = find_at(object, "spec.versions"); versions != nullptr && versions->is_array()) {
    for (Json& version : versions->get_array()) erase_at(version, "schema");
  }
}

struct Tracker::Stream {
  struct Slot {
    Slot(Loop& loop, long long from) : changed(loop), complete_from(from) {}
    Signal changed;
    long long complete_from;  // No event after this version has been dropped.
    Change change = Change::Present;
    Json object;
  };

  Stream(Tracker& owner, Query watched, long long from)
      : tracker(owner), query(std::move(watched)), start(from), task(owner.api_.loop()) {
    task.spawn([this] {
      started = true;
      std::ignore = watch(tracker.api_, query, std::to_string(start), [this](Change change, Json object) {
        take(change, std::move(object));
        return true;
      });
      broken = true;
      for (auto& [name, latest] : slots) latest.changed.notify_all();
    });
  }

  bool expects(const std::string& name) const {
    const Resource& resource = query.resource;
    return tracker.expected_.contains(
        {resource.group, resource.kind, resource.namespaced ? query.ns : "", name});
  }

  Slot& slot(const std::string& name) {
    return slots.try_emplace(name, tracker.api_.loop(), expects(name) ? 0 : last_dropped).first->second;
  }

  void take(Change change, Json object) {
    const std::string name = string_at(object, "metadata.name");
    if (!slots.contains(name) && !expects(name)) {
      last_dropped = std::max(last_dropped, version_number(object).value_or(0));
      return;
    }
    Slot& latest = slot(name);
    slim_down(object);
    latest.change = change;
    latest.object = std::move(object);
    latest.changed.notify_all();
  }

  Tracker& tracker;
  Query query;
  long long start, last_dropped = 0;
  bool started = false, broken = false;
  std::map<std::string, Slot> slots;
  TaskGroup task;
};

Reply<> Tracker::until(const Target& target, Json seen, const IsOver& is_over, Detail detail) {
  if (!seen.is_null()) {
    if (is_over(Change::Present, seen)) return {};
    const Query query{.resource = target.resource, .ns = target.ns, .detail = detail};
    if (share(query, target.name, seen, is_over)) return {};
  }
  return watch_alone(target, detail, seen, is_over);
}

std::size_t Tracker::objects_held() const {
  std::size_t count = 0;
  for (const auto& [path, shared] : streams_) {
    if (const auto stream = shared.lock()) count += stream->slots.size();
  }
  return count;
}

// False if the shared watch cannot tell what became of `seen`.
bool Tracker::share(const Query& query, const std::string& name, Json& seen, const IsOver& is_over) {
  const auto from = version_number(seen);
  if (!from) return false;
  auto& shared = streams_[{path_of(query.resource, query.ns), query.detail}];
  auto stream = shared.lock();
  if (!stream || stream->broken) shared = stream = std::make_shared<Stream>(*this, query, *from);
  if (!stream->started) stream->start = std::min(stream->start, *from);
  Stream::Slot& latest = stream->slot(name);
  if (*from < std::max(stream->start, latest.complete_from) && latest.object.is_null()) return false;
  for (;;) {
    const auto has_news = [&] { return version_number(latest.object) > version_number(seen); };
    latest.changed.wait([&] { return has_news() || stream->broken; });
    if (!has_news()) return false;
    seen = latest.object;
    if (is_over(latest.change, seen)) return true;
  }
}

// Needs rights to this one name only; and if it may not watch even that, it polls.
Reply<> Tracker::watch_alone(const Target& target, Detail detail, Json& seen, const IsOver& is_over) {
  const Query query{target.resource, target.ns, "", name_selector(target.name), detail};
  const OnChange show = [&](Change change, Json object) {
    const auto number = version_number(object);
    if (number && number < version_number(seen)) return true;
    if (!object.is_null()) {
      slim_down(object);
      seen = std::move(object);
    }
    return !is_over(change, seen);
  };
  std::string version = string_at(seen, "metadata.resourceVersion");
  std::optional<Instant> unserved_since;
  for (Backoff backoff{api_.loop(), 100ms, 1s};; backoff.pause()) {
    if (!version.empty() && watch(api_, query, std::exchange(version, ""), show)) return {};
    // The object's own version may be too old to watch from; a list's never is.
    const auto listed = api_.page({query.resource, query.ns, "", query.fields, Detail::Metadata}, 1);
    auto now = api_.get(target, detail);
    if (!now && is_absence(now.error())) {
      if (!seen.is_null() && !is_terminating(seen) && now.error().cause != Cause::ObjectNotFound) {
        if (!unserved_since) unserved_since = api_.loop().now();
        if (api_.loop().now() < *unserved_since + kLongestLag) continue;
      }
      now = Json();
    }
    if (failed_with(now, Fault::WebhookDown) || failed_with(now, Fault::ApiDown)) continue;
    if (!now) return now.error();
    const Change change = now->is_null() ? Change::Deleted : Change::Present;
    if (!show(change, std::move(*now))) return {};
    // Only now: a watch from there tells nothing of what this look has shown.
    if (listed) version = listed->resource_version;
  }
}

}  // namespace keelson::cluster
