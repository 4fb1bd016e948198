#include "operator/bindings/shared_watches.hpp"

#include <list>

#include "base/tasks.hpp"
#include "base/text.hpp"
#include "cluster/watch.hpp"

namespace keelson::modules {
namespace {

// A page is the most that is ever parsed at once, so this sets the peak of memory.
constexpr std::size_t kObjectsPerPage = 100;

Sighting sighting_of(const Json& object, bool is_gone) {
  std::string text = to_canonical_json(object);
  text.shrink_to_fit();  // Changes wait by the thousand while a listing goes on.
  return {key_of(object),
          std::string{uid_of(object)},
          string_at(object, "metadata.resourceVersion"),
          string_at(object, "apiVersion"),
          std::move(text),
          is_gone};
}

}  // namespace

struct SharedWatches::Watch {
  Watch(cluster::Api& on, cluster::Query watched)
      : api(on), query(std::move(watched)), changed(on.loop()), task(on.loop()) {
    task.spawn([this] { keep_watching(); });
  }

  void keep_watching() {
    const Backoff fresh{api.loop(), 100ms, 10s};
    for (std::optional<Backoff> backoff{fresh};; backoff->pause()) {
      const Instant began = api.loop().now();
      const cluster::Reply<> ended = watch_from_now();
      is_live = false;
      if (!ended && ended.error().fault != cluster::Fault::Expired) error = ended.error();
      for (Subscription* subscription : subscriptions) subscription->is_current_ = false;
      changed.notify_all();
      if (api.loop().now() > began + 5s) backoff.emplace(fresh);
    }
  }

  cluster::Reply<> watch_from_now() {
    cluster::Query metadata = query;
    metadata.detail = cluster::Detail::Metadata;
    const auto now = api.page(metadata, 1);
    if (!now) return now.error();
    is_live = true;
    error.reset();
    changed.notify_all();
    return cluster::watch(
        api, query, now->resource_version, [this](cluster::Change change, const Json& object) {
          const auto sighting =
              std::make_shared<const Sighting>(sighting_of(object, change == cluster::Change::Deleted));
          for (Subscription* subscription : subscriptions) {
            if (subscription->is_current_) subscription->changes_.push_back(sighting);
          }
          changed.notify_all();
          return true;
        });
  }

  cluster::Api& api;
  cluster::Query query;
  std::list<Subscription*> subscriptions;
  bool is_live = false;
  std::optional<cluster::Error> error;  // Why it is not.
  Signal changed;
  TaskGroup task;
};

std::shared_ptr<SharedWatches::Watch> SharedWatches::watch_for(const cluster::Query& query) {
  std::erase_if(watches_, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<Watch>& shared =
      watches_[{query.resource, query.ns, query.labels, query.fields, query.detail}];
  std::shared_ptr<Watch> watch = shared.lock();
  if (!watch) shared = watch = std::make_shared<Watch>(api_, query);
  return watch;
}

Subscription::Subscription(SharedWatches& watches, const cluster::Query& query)
    : watch_(watches.watch_for(query)) {
  watch_->subscriptions.push_back(this);
}

Subscription::~Subscription() { watch_->subscriptions.remove(this); }

// The watch is older than the listing, so no change falls between the two.
cluster::Reply<> Subscription::list(const std::function<bool(const Sighting&)>& visit) {
  watch_->changed.wait([this] { return watch_->is_live || watch_->error; });
  changes_.clear();
  listed_version_.reset();
  is_current_ = watch_->is_live;
  if (!is_current_) return *watch_->error;
  const auto on_page = [&](const cluster::Page& page) {
    // A listing that starts over has shown objects of its first version too.
    if (!listed_version_) listed_version_ = parse_integer(page.resource_version);
    return std::ranges::all_of(page.items,
                               [&](const Json& object) { return visit(sighting_of(object, false)); });
  };
  auto listed = watch_->api.each_page(watch_->query, on_page, kObjectsPerPage);
  if (!listed) is_current_ = false;
  return listed;
}

std::shared_ptr<const Sighting> Subscription::next() {
  for (;;) {
    watch_->changed.wait([this] { return !changes_.empty() || !is_current_; });
    if (changes_.empty()) return nullptr;
    std::shared_ptr<const Sighting> change = std::move(changes_.front());
    changes_.pop_front();
    const auto version = parse_integer(change->version);
    if (!version || !listed_version_ || *version > *listed_version_) return change;
  }
}

}  // namespace keelson::modules
