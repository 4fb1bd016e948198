#include "cluster/lease.hpp"

#include <utility>

#include "base/tasks.hpp"
#include "cluster/resources.hpp"

namespace keelson::cluster {
namespace {

constexpr Duration kLookAgain = 500ms;

std::string holder_of(const Json& lease) { return string_at(lease, "spec.holderIdentity"); }

bool lost_a_race(const Reply<>& claimed) {
  return failed_with(claimed, Fault::AlreadyExists) || failed_with(claimed, Fault::Stale) ||
         failed_with(claimed, Fault::NotFound);
}

}  // namespace

Lease::Lease(Loop& loop, Cluster& cluster, LeaseTerms terms)
    : api_(loop, cluster), terms_(std::move(terms)), renewed_(loop) {}

Target Lease::target() const { return {resources::kLeases, terms_.ns, terms_.name}; }

bool Lease::is_ours(const Json& lease) const { return holder_of(lease) == terms_.holder; }

// Writes ourselves into `lease`, which is null if there is none. The server refuses if it has changed since.
Reply<> Lease::claim(Json lease) {
  const bool is_new = lease.is_null();
  const Instant sent = api_.loop().now();
  const std::string now = format_micro_time(api_.loop().wall_time());
  if (!is_ours(lease)) {
    const auto transitions = is_new ? 0 : integer_at(lease, "spec.leaseTransitions").value_or(0) + 1;
    make_at(lease, "spec.leaseTransitions") = transitions;
    make_at(lease, "spec.holderIdentity") = terms_.holder;
    make_at(lease, "spec.acquireTime") = now;
  }
  stamp_type(lease, resources::kLeases);
  make_at(lease, "metadata.namespace") = terms_.ns;
  make_at(lease, "metadata.name") = terms_.name;
  make_at(lease, "spec.renewTime") = now;
  make_at(lease, "spec.leaseDurationSeconds") = terms_.duration / 1s;
  auto written = is_new ? api_.create(resources::kLeases, lease) : api_.update(resources::kLeases, lease);
  if (!written) return written.error();
  held_ = std::move(written->object);
  renewed_at_ = sent;
  renewed_.notify_all();
  return {};
}

Reply<> Lease::acquire(const std::function<void(const std::string&)>& on_wait) {
  Loop& loop = api_.loop();
  Json lease;  // Guessing that there is none saves a round trip.
  Instant expires = loop.now();
  for (;;) {
    const std::string holder = holder_of(lease);
    if (holder.empty() || is_ours(lease) || loop.now() >= expires ||
        (terms_.is_dead && terms_.is_dead(holder))) {
      auto claimed = claim(lease);
      // Rights to one named Lease cannot include creating it.
      const bool may_exist = lease.is_null() && failed_with(claimed, Fault::Forbidden) &&
                             !api_.find(target()).value_or(nullptr).is_null();
      if (!lost_a_race(claimed) && !may_exist) return claimed;
    } else {
      if (on_wait) on_wait(holder);
      loop.sleep_until(std::min(expires, loop.now() + kLookAgain));
    }
    auto latest = api_.find(target());
    if (!latest) return latest.error();
    if (at(*latest, "spec") != at(lease, "spec")) {
      expires =
          loop.now() + 1s * std::clamp<std::int64_t>(
                                integer_at(*latest, "spec.leaseDurationSeconds").value_or(0), 0, 1 << 30);
    }
    lease = std::move(*latest);
  }
}

void Lease::renew_until_taken(const std::function<void(const Error&)>& on_failure) {
  Loop& loop = api_.loop();
  for (Instant due = renewed_at_ + terms_.renew_every; !held_.is_null();) {
    loop.sleep_until(due);
    // Bounded, so that a request on a dead connection does not use up the whole Lease.
    within(loop, terms_.trusted_for / 2, [&] {
      const auto claimed = claim(held_);
      if (!claimed && on_failure) on_failure(claimed.error());
      if (!lost_a_race(claimed)) return;
      // Our own renewal may have landed without its reply.
      if (auto latest = api_.find(target())) held_ = is_ours(*latest) ? std::move(*latest) : Json();
    });
    due = std::max(renewed_at_ + terms_.renew_every, loop.now() + kLookAgain);
  }
}

void Lease::wait_until_trusted() {
  renewed_.wait([this] { return !held_.is_null() && api_.loop().now() < trusted_until(); });
}

// Gives up the Lease with `write`, which is tried again if an abandoned renewal has changed its version.
void Lease::give_up(const std::function<bool(Json&)>& write) {
  for (Json lease = std::exchange(held_, Json()); is_ours(lease) && !write(lease);) {
    lease = api_.find(target()).value_or(nullptr);
  }
}

void Lease::release() {
  give_up([this](Json& lease) {
    make_at(lease, "spec.holderIdentity") = "";
    make_at(lease, "spec.leaseDurationSeconds") = 1;
    return !failed_with(api_.update(resources::kLeases, lease), Fault::Stale);
  });
}

void Lease::remove() {
  give_up([this](const Json& lease) {
    const DeleteOptions unchanged{.resource_version = string_at(lease, "metadata.resourceVersion")};
    return !failed_with(api_.remove(target(), unchanged), Fault::Stale);
  });
}

}  // namespace keelson::cluster
