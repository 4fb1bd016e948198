#include <optional>

#include "cluster/watch.hpp"
#include "ops/status/status.hpp"

namespace keelson::ops {
namespace {

// A rollout changes things faster than is worth examining.
constexpr Duration kBetweenExaminations = 200ms;

// For what cannot be watched.
constexpr Duration kStatusPoll = 5s;

// Keeps a watch open on each query, and tells when any has had news.
class WatchSet {
 public:
  explicit WatchSet(cluster::Api& api) : api_(api), news_(api.loop()) {}

  void cover(const std::map<std::string, cluster::Query>& queries) {
    std::erase_if(watches_, [&](const auto& watch) { return !queries.contains(watch.first); });
    for (const auto& [name, query] : queries) {
      const auto [watch, is_new] = watches_.try_emplace(name, api_.loop());
      if (is_new) watch->second.spawn([this, own = query] { follow(own); });
    }
  }

  void wait(std::optional<Instant> until) {
    news_.wait([this] { return has_news_; }, until);
    has_news_ = false;
  }

 private:
  // The first listing is news too, since something may have changed before the watch began. A query may match
  // other people's objects, so none is kept.
  void follow(const cluster::Query& query) {
    const auto tell = [this] {
      has_news_ = true;
      news_.notify_all();
      return true;
    };
    const auto on_page = [&](const cluster::Page& page) { return !page.next.empty() || tell(); };
    for (;; api_.loop().sleep(kStatusPoll)) {
      std::ignore =
          cluster::keep_watching(api_, query, on_page, [&](cluster::Change, const Json&) { return tell(); });
      tell();
    }
  }

  cluster::Api& api_;
  bool has_news_ = false;
  Signal news_;
  std::map<std::string, TaskGroup> watches_;
};

}  // namespace

Diagnostic watch_status(cluster::Api& api, const ownership::AppId& app,
                        const std::function<void(const AppStatus&)>& on_status,
                        const std::vector<std::string>& only) {
  Loop& loop = api.loop();
  WatchSet watches{api};
  for (std::optional<AppStatus> told;;) {
    const Instant began = loop.now();
    auto found = read_status(api, app, only);
    if (!found) return found.error();
    if (found->status != told) on_status(told.emplace(std::move(found->status)));
    watches.cover(found->watched);
    // A large app is examined at most half of the time.
    loop.sleep(std::max<Duration>(kBetweenExaminations, loop.now() - began));
    watches.wait(found->all_can_be_watched ? std::nullopt : std::optional{loop.now() + kStatusPoll});
  }
}

}  // namespace keelson::ops
