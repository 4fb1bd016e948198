#include "app/record/lock.hpp"

#include "base/scope_exit.hpp"
#include "base/text.hpp"
#include "cluster/get_many.hpp"
#include "cluster/resources.hpp"
#include "engine/apply/write_errors.hpp"
#include "manifest/object.hpp"

namespace keelson::app {

bool can_be_locked(cluster::Api& api, const ownership::AppId& app) {
  const auto app_namespace =
      cluster::look_at(api, {cluster::resources::kNamespaces, "", app.ns}, cluster::Detail::Metadata);
  return !app_namespace.is_absent() && !is_terminating(app_namespace.object);
}

// A dead holder's Lease is noticed and outlasted within 15 seconds.
Lock::Lock(engine::Run& run, const ownership::AppId& app, const Holder& holder)
    : run_(run),
      app_(app),
      lease_(run.loop(), run.api().cluster(),
             {.ns = app.ns,
              .name = app.record_name(),
              .holder = holder.identity,
              .duration = 13s,
              .trusted_for = 9s,
              .is_dead = holder.is_dead}),
      renewal_(run.loop()) {}

Result<> Lock::acquire(const engine::OnWebhookDown& on_webhook_down) {
  constexpr Duration kLongestOutage = 2min;
  const Instant start = run_.loop().now();
  std::string announced;
  const auto announce = [&](const std::string& other) {
    if (std::exchange(announced, other) == other) return;
    run_.note({.severity = Severity::Note,
               .code = "app-locked",
               .message = format("waiting for another run of app {}, by {}", to_string(app_), other)});
  };
  for (Backoff backoff{run_.loop(), 50ms, 2s}; !is_held_;) {
    const auto acquired = lease_.acquire(announce);
    if (failed_with(acquired, cluster::Fault::WebhookDown)) {
      if (auto cleared = on_webhook_down(acquired.error()); !cleared) return cleared;
      continue;
    }
    // The Lease has a client of its own, which does not know that the server has answered before.
    if (failed_with(acquired, cluster::Fault::Unreachable) && run_.loop().now() < start + kLongestOutage) {
      backoff.pause();
      continue;
    }
    namespace_is_gone_ = failed_with(acquired, cluster::Fault::NamespaceMissing) ||
                         failed_with(acquired, cluster::Fault::Terminating);
    if (!acquired) {
      Diagnostic failed = explain(acquired.error(), "lock app " + to_string(app_));
      if (failed_with(acquired, cluster::Fault::Forbidden))
        failed.help = "the lock is a Lease: check -n, or get the right or quota that the server names";
      return failed;
    }
    is_held_ = true;
    run_.api().before_each_write([this] { hold_back_while_in_doubt(); });
    renewal_.spawn([this] { keep_renewing(); });
  }
  return {};
}

void Lock::hold_back_while_in_doubt() {
  ++paused_writes_;
  const ScopeExit resume{[this] { --paused_writes_; }};
  if (goes_with_namespace_) {
    first_of(run_.loop(), {[this] { lease_.wait_until_trusted(); }, [this] { namespace_is_going_.wait(); }});
    return;
  }
  if (run_.loop().now() >= lease_.trusted_until() && !std::exchange(has_doubted_, true)) {
    run_.note(
        {.severity = Severity::Warning,
         .code = "lock-in-doubt",
         .message = format("writes are paused until the lock on app {} can be renewed", to_string(app_))});
  }
  lease_.wait_until_trusted();
}

void Lock::keep_renewing() {
  lease_.renew_until_taken([this](const cluster::Error& error) {
    // A paused write cannot find out for itself that the credentials are no good any more.
    if (paused_writes_ > 0 && engine::is_fatal(error) && error.fault != cluster::Fault::Unreachable)
      run_.abort(explain(error, "renew the lock on app " + to_string(app_)));
  });
  if (goes_with_namespace_) {
    const auto app_namespace =
        run_.api().find({cluster::resources::kNamespaces, "", app_.ns}, cluster::Detail::Metadata);
    if (app_namespace && (app_namespace->is_null() || is_terminating(*app_namespace)))
      return namespace_is_going_.set();
  }
  run_.abort({.code = "lock-lost",
              .message = format("this run has lost its lock on app {}", to_string(app_)),
              .notes = {"its Lease was deleted, or expired and was taken by another run"},
              .help = "run the same command again"});
}

void Lock::stop_renewing() {
  renewal_.cancel_and_join();
  if (std::exchange(is_held_, false)) run_.api().before_each_write({});
}

void Lock::release() {
  stop_renewing();
  lease_.remove();
}

}  // namespace keelson::app
