#include "app/lock.hpp"

#include "base/text.hpp"

namespace keelson::app {

// A dead holder's Lease is noticed and outlasted within 15 seconds.
Lock::Lock(engine::Run& run, const AppId& app, const Holder& holder)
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

Result<> Lock::acquire(const OnObstacle& on_obstacle) {
  std::string announced;
  const auto announce = [&](const std::string& other) {
    if (std::exchange(announced, other) == other) return;
    run_.note({.severity = Severity::Note,
               .code = "app-locked",
               .message = format("waiting for another run of app {}, by {}", to_string(app_), other)});
  };
  while (!is_held_) {
    const auto acquired = lease_.acquire(announce);
    if (failed_with(acquired, cluster::Fault::WebhookDown)) {
      if (auto cleared = on_obstacle(acquired.error()); !cleared) return cleared;
      continue;
    }
    if (!acquired) return explain(acquired.error(), "lock app " + to_string(app_));
    is_held_ = true;
    run_.api().gate_writes([this] { lease_.wait_until_trusted(); });
    renewal_.spawn([this] {
      lease_.renew_until_taken();
      run_.abort({.code = "lock-lost",
                  .message = format("this run has lost its lock on app {}", to_string(app_)),
                  .notes = {"its Lease was deleted, or expired and was taken by another run"},
                  .help = "run the same command again"});
    });
  }
  return {};
}

void Lock::stop_renewing() {
  renewal_.cancel_and_join();
  if (std::exchange(is_held_, false)) run_.api().gate_writes({});
}

void Lock::release() {
  stop_renewing();
  lease_.remove();
}

}  // namespace keelson::app
