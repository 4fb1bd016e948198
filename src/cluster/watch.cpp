#include "cluster/watch.hpp"

#include "base/tasks.hpp"
#include "base/text.hpp"

namespace keelson::cluster {
namespace {

// Short, because a stream that outlives it is how a silently dead connection is noticed.
constexpr int kShortestWatchSeconds = 25;

// A server that has just restarted refuses everyone until its caches are warm.
constexpr Duration kLongestWarmUp = 20s;

bool watch_may_resume(Fault fault) {
  return fault == Fault::Unreachable || fault == Fault::Throttled || fault == Fault::ServerBusy ||
         fault == Fault::ApiDown || fault == Fault::WebhookDown;
}

std::string snapshot_key(const Json& object) {
  return format("{}/{}", text_at(object, "metadata.namespace"), text_at(object, "metadata.name"));
}

// As keep_watching(), with each listing as a whole.
Reply<> keep_in_sync(Api& api, const Query& query, const std::function<bool(Snapshot)>& on_list,
                     const OnChange& on_change) {
  Page all;
  Reply<> appended;
  const auto on_page = [&](Page& page) {
    appended = append_page(all, page);
    if (!appended || !page.next.empty()) return appended.has_value();
    Snapshot snapshot;
    for (Json& item : std::exchange(all.items, {})) snapshot.try_emplace(snapshot_key(item), std::move(item));
    return on_list(std::move(snapshot));
  };
  const auto ended = keep_watching(api, query, on_page, on_change);
  return ended ? appended : ended;
}

void record(Snapshot& snapshot, Change change, const Json& object) {
  if (change == Change::Deleted) {
    snapshot.erase(snapshot_key(object));
  } else {
    snapshot.insert_or_assign(snapshot_key(object), object);
  }
}

}  // namespace

Reply<> watch(Api& api, const Query& query, std::string resource_version, const OnChange& on_change) {
  const Backoff fresh_backoff{api.loop(), 25ms, 1s};
  std::optional<Instant> warm_by;
  for (std::optional<Backoff> backoff{fresh_backoff};; backoff->pause()) {
    Request request = list_request(query, Listing::Watch);
    add_parameter(request, "resourceVersion", resource_version);
    add_parameter(request, "allowWatchBookmarks", "true");
    add_parameter(request, "timeoutSeconds",
                  std::to_string(kShortestWatchSeconds + api.loop().random()() % 10));
    bool wanted = true;
    std::optional<Error> error;
    const Exchange exchange = api.cluster().stream(request, [&](std::string_view line) {
      auto event = parse_json(line);
      if (!event && event.error().code != "bad-json") {
        error = Error{Fault::Unusable, 200, "an event is refused: " + event.error().message};
      }
      if (!event) return trim(line).empty();  // Cut short: resume from the last whole event.
      const std::string type = string_at(*event, "type");
      Json& object = make_at(*event, "object");
      if (type == "ERROR") {
        error =
            classify(Response{static_cast<int>(integer_at(object, "code").value_or(500)), to_json(object)});
        return false;
      }
      backoff.emplace(fresh_backoff);
      if (const auto version = text_at(object, "metadata.resourceVersion"); !version.empty()) {
        resource_version = version;
      }
      if (type != "ADDED" && type != "MODIFIED" && type != "DELETED") return true;
      stamp_type(object, query.resource);
      return wanted = on_change(type == "DELETED" ? Change::Deleted : Change::Present, std::move(object));
    });
    if (!wanted) return {};
    if (!exchange) error = classify(exchange.error());
    if (exchange && exchange->status != 200) error = classify(*exchange);
    if (!error) continue;
    const Instant now = api.loop().now();
    if (error->fault == Fault::Unreachable) warm_by = now + kLongestWarmUp;
    const bool is_refused = error->fault == Fault::Forbidden || error->fault == Fault::Unauthorized;
    if (!watch_may_resume(error->fault) && !(is_refused && now < warm_by)) return *error;
  }
}

Reply<> list_and_watch(Api& api, const Query& query, const OnPage& on_page, const OnChange& on_change) {
  std::string version;
  bool wanted = true;
  auto listed = api.each_page(query, [&](Page& page) {
    version = page.resource_version;
    return wanted = on_page(page);
  });
  return listed && wanted ? watch(api, query, version, on_change) : listed;
}

Reply<> keep_watching(Api& api, const Query& query, const OnPage& on_page, const OnChange& on_change) {
  for (Backoff backoff{api.loop(), 20ms, 1s};; backoff.pause()) {
    bool is_listed = false;
    const auto visit = [&](Page& page) {
      is_listed = page.next.empty();
      return on_page(page);
    };
    auto ended = list_and_watch(api, query, visit, on_change);
    if (ended || (!is_listed && !watch_may_resume(ended.error().fault))) return ended;
  }
}

Reply<> mirror(Api& api, const Query& query, const std::function<bool(const Snapshot&)>& on_update) {
  Snapshot snapshot;
  return keep_in_sync(
      api, query, [&](Snapshot listed) { return on_update(snapshot = std::move(listed)); },
      [&](Change change, const Json& object) {
        record(snapshot, change, object);
        return on_update(snapshot);
      });
}

Reply<> follow(Api& api, const Query& query, const OnChange& on_change) {
  Snapshot known;
  const auto on_list = [&](Snapshot listed) {
    const Snapshot before = std::exchange(known, std::move(listed));
    for (const auto& [key, object] : before) {
      const auto now = known.find(key);
      const bool gone = now == known.end() || uid_of(now->second) != uid_of(object);
      if (gone && !on_change(Change::Deleted, object)) return false;
    }
    return std::ranges::all_of(known, [&](const auto& entry) {
      const auto old = before.find(entry.first);
      return (old != before.end() && old->second == entry.second) || on_change(Change::Present, entry.second);
    });
  };
  return keep_in_sync(api, query, on_list, [&](Change change, Json object) {
    record(known, change, object);
    return on_change(change, std::move(object));
  });
}

}  // namespace keelson::cluster
