#include "ops/election.hpp"

#include <algorithm>
#include <utility>

#include "base/tasks.hpp"
#include "base/text.hpp"
#include "manifest/names.hpp"

namespace keelson {
namespace {

constexpr Duration kLongestResignation = 3s;

// client-go compares renewal times to the second, so it overlooks a renewal that follows another more
// closely.
std::chrono::seconds exclusive_for(const LeaseOptions& options) {
  return options.duration - (options.retry_period < 1s ? 1s : 0s);
}

Diagnostic bad_lease_option(std::string message, std::string help = {}) {
  return {.code = "bad-option", .message = std::move(message), .help = std::move(help)};
}

}  // namespace

Result<> check_lease_options(const LeaseOptions& options) {
  if (!is_dns_subdomain(options.name)) {
    return bad_lease_option(format("\"{}\" cannot be a Lease's name", options.name),
                            "use lowercase letters, digits, and inner hyphens and dots");
  }
  if (!options.ns.empty() && !is_dns_label(options.ns)) {
    return bad_lease_option(format("\"{}\" cannot be a namespace", options.ns),
                            "use lowercase letters, digits and inner hyphens");
  }
  if (options.duration > 24h) return bad_lease_option("the lease duration cannot be over a day");
  if (options.retry_period <= 0s) return bad_lease_option("the retry period must be above zero");
  if (options.renew_deadline * 5 <= options.retry_period * 6) {
    return bad_lease_option(format("the renew deadline, {}, must be over 1.2 times the retry period, {}",
                                   format_duration(options.renew_deadline),
                                   format_duration(options.retry_period)));
  }
  if (exclusive_for(options) <= options.renew_deadline) {
    return bad_lease_option(
        format("a lease duration of {} leaves no time to stop after a renew deadline of {}",
               format_duration(options.duration), format_duration(options.renew_deadline)),
        "make it longer than the deadline; by over a second, if the retry period is under one");
  }
  return {};
}

namespace ops {

Election::Election(Loop& loop, cluster::Cluster& cluster, LeaseOptions options)
    : loop_(loop),
      options_(std::move(options)),
      lease_(loop, cluster,
             {.ns = options_.ns,
              .name = options_.name,
              .holder = options_.identity,
              .duration = options_.duration,
              .trusted_for = options_.renew_deadline,
              .renew_every = options_.retry_period}) {}

std::string Election::title() const { return format("Lease {}/{}", options_.ns, options_.name); }

Result<> Election::win(const Observer& observer) {
  const ObjectKey key{"coordination.k8s.io", "Lease", options_.ns, options_.name};
  std::string announced;
  const auto announce = [&](const std::string& holder) {
    if (std::exchange(announced, holder) != holder && observer) {
      observer(event::Waiting{key, "it is held by " + holder});
    }
  };
  // A claim that was long on its way is too old to lead on.
  for (bool is_fresh = false; !is_fresh;) {
    if (const auto won = lease_.acquire(announce); !won) return explain(won.error(), "win " + title());
    is_fresh = loop_.now() + options_.renew_deadline / 2 < trusted_until();
  }
  if (observer) observer(event::Settled{key});
  return {};
}

std::chrono::milliseconds Election::time_to_stop() const {
  return exclusive_for(options_) - options_.renew_deadline;
}

Diagnostic Election::hold(const std::function<void()>& on_change) {
  const Work follow_renewals = [&] {
    // One that lands after the deadline is too late: the leader has been told to stop.
    for (Instant deadline = trusted_until(); lease_.wait_for_renewal(deadline) && loop_.now() < deadline;) {
      deadline = trusted_until();
      on_change();
    }
  };
  if (first_of(loop_, {follow_renewals, [this] { lease_.renew_until_taken(); }}) == 0) return lapse();
  was_taken_ = true;
  on_change();
  return {.code = "lease-lost", .message = format("{} was deleted, or taken by another", title())};
}

Diagnostic Election::lapse() const {
  return {
      .code = "lease-lost",
      .message = format("{} could not be renewed for {}", title(), format_duration(options_.renew_deadline)),
      .help = "see that the API server answers, and that this account may update the Lease"};
}

void Election::resign() {
  within(loop_, std::min<Duration>(kLongestResignation, options_.renew_deadline),
         [this] { lease_.release(); });
}

}  // namespace ops
}  // namespace keelson
