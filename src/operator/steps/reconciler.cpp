#include "operator/steps/reconciler.hpp"

#include <malloc.h>

#include <algorithm>

#include "base/text.hpp"
#include "operator/retry.hpp"

namespace keelson::modules {
namespace {

// Of each step, so that slow installs cannot keep healing waiting.
constexpr std::ptrdiff_t kItemsAtOnce = 4;

// Bounds a fight with a controller that keeps changing a field back.
constexpr Duration kBetweenHealings = 500ms;

}  // namespace

Reconciler::Reconciler(Context context, ConfigWatcher& config_watcher, ManagedModules managed)
    : context_(context),
      config_watcher_(config_watcher),
      state_{.managed = std::move(managed)},
      changed_(context.loop()),
      drift_watcher_(context,
                     [this](const WorkId& item) {
                       ++state_.drift[item];
                       changed_.notify_all();
                     }),
      worker_(context, config_watcher, state_, drift_watcher_,
              [this](const WorkId& item) {
                not_before_.erase(item);
                changed_.notify_all();
              }),
      tasks_(context.loop()) {
  // Any change may mend any failure.
  config_watcher_.on_change = [this] {
    not_before_.clear();
    worker_.dispatcher().retry_now();
    changed_.notify_all();
  };
}

Reconciler::~Reconciler() { config_watcher_.on_change = nullptr; }

void Reconciler::run() {
  for (;;) changed_.wait(reconcile());
}

// Returns when the next pause ends.
std::optional<Instant> Reconciler::reconcile() {
  const std::vector<WorkItem> items = derive_work(config_watcher_.current(), state_);
  for (auto& [id, running] : running_) {
    const auto wanted = std::ranges::find(items, id, &WorkItem::id);
    if (wanted == items.end() || wanted->input != running.item.input) running.stale.set();
  }
  std::optional<Instant> next;
  for (const WorkItem& item : items) {
    if (!item.waits_for.empty() || !has_room_for(item.id)) continue;
    const auto pause = not_before_.find(item.id);
    if (pause == not_before_.end() || pause->second <= context_.loop().now()) {
      start(item);
    } else {
      next = std::min(next.value_or(pause->second), pause->second);
    }
  }
  const bool is_in_a_round = std::ranges::count(items, WorkId{Step::AfterAll}, &WorkItem::id) > 0;
  const auto is_healing = [](const auto& entry) { return entry.first.step == Step::Heal; };
  worker_.dispatcher().hold_global_hooks(is_in_a_round && !std::ranges::all_of(running_, is_healing));
  const auto precedes_modules = [](const WorkItem& item) { return item.id.step <= Step::Crds; };
  const bool has_crds = std::ranges::none_of(items, precedes_modules);
  if (!std::exchange(has_crds_, has_crds) && has_crds) context_.journal.info("all CRDs are established");
  const bool is_idle = items.empty() && running_.empty();
  if (!std::exchange(is_idle_, is_idle) && is_idle) on_converged();
  return next;
}

// A module has one work item at a time, but its CRDs may be restored while another item waits for them.
bool Reconciler::has_room_for(const WorkId& id) const {
  std::ptrdiff_t alike = 0;
  for (const auto& [other, running] : running_) {
    if (other.module == id.module && (other.step == Step::Crds) == (id.step == Step::Crds)) return false;
    if (other.step == id.step) ++alike;
  }
  return alike < kItemsAtOnce;
}

void Reconciler::start(const WorkItem& item) {
  Attempt& attempt = state_.attempts[item.id];
  if (attempt.input != item.input) attempt = {.input = item.input};
  attempt.succeeded = false;
  Running& running = running_.try_emplace(item.id, context_.loop(), item).first->second;
  tasks_.spawn([this, item, &running, layout = config_watcher_.current().layout] {
    const Instant began = context_.loop().now();
    const Work carry_out = [&] {
      const Done done = worker_.run(item.id, layout.get(), running.activity);
      record_result(item, done, context_.loop().now() - began);
    };
    first_of(context_.loop(), {carry_out, [&] { running.stale.wait(); }});
    running_.erase(item.id);
    changed_.notify_all();
  });
}

void Reconciler::record_result(const WorkItem& item, const Done& done, Duration took) {
  totals_[item.id].count(done.has_value(), took);
  Attempt& attempt = state_.attempts[item.id];
  if (done) {
    attempt = {.input = item.input, .drift = item.drift, .succeeded = true};
    // Objects may have failed for want of these.
    if (item.id.step == Step::Crds) {
      std::erase_if(not_before_, [](const auto& entry) { return entry.first.step != Step::Crds; });
    }
    if (item.id.step == Step::Heal) not_before_[item.id] = context_.loop().now() + kBetweenHealings;
    return;
  }
  const bool is_news = attempt.errors != done.error();
  attempt = {.input = item.input, .errors = done.error(), .failures = attempt.failures + 1};
  const Duration pause = pause_after(attempt.failures, context_.loop().random());
  not_before_[item.id] = context_.loop().now() + pause;
  for (const Diagnostic& error : attempt.errors) {
    context_.journal.report(error, {{"module", item.id.module},
                                    {"step", to_string(item.id.step)},
                                    {"failures", attempt.failures},
                                    {"retryIn", format_duration(pause)}});
  }
  if (!is_news) return;
  const std::string subject = item.id.module.empty() ? "" : format("module {}: ", item.id.module);
  context_.journal.event(Severity::Warning, item.id.step == Step::Crds ? "CrdsFailed" : "StepFailed",
                         subject + one_line(attempt.errors.front()));
}

void Reconciler::on_converged() {
  has_converged_ = true;
  context_.journal.info("converged");
#ifdef __GLIBC__
  // The allocator would otherwise keep the peak of a convergence for ever.
  ::malloc_trim(0);
#endif
}

LeaderStatus Reconciler::leader_status() const {
  LeaderStatus status{.state = state_,
                      .totals = totals_,
                      .has_converged = has_converged_,
                      .queues = worker_.dispatcher().status(),
                      .hook_totals = worker_.dispatcher().totals()};
  for (const auto& [id, running] : running_) status.activities[id] = running.activity;
  return status;
}

}  // namespace keelson::modules
