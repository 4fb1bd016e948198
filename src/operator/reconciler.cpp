#include "operator/reconciler.hpp"

#include <malloc.h>

#include <algorithm>

#include "base/text.hpp"

namespace keelson::modules {
namespace {

// Of each step, so that slow installs cannot keep healing waiting.
constexpr std::ptrdiff_t kJobsAtOnce = 4;

// Bounds a fight with a controller that keeps changing a field back.
constexpr Duration kBetweenHealings = 500ms;

// 1 s, 2 s, 4 s, ... 32 s, each with up to a tenth of jitter.
Duration pause_after(int failures, std::mt19937_64& random) {
  const Duration pause = 1s * (1 << std::clamp(failures - 1, 0, 5));
  return pause + pause * static_cast<int>(random() % 100) / 1000;
}

}  // namespace

Reconciler::Reconciler(Context context, Desire& desire, Claims claims)
    : context_(context),
      desire_(desire),
      progress_{.claims = std::move(claims)},
      changed_(context.loop()),
      sentry_(context,
              [this](const JobId& job) {
                ++progress_.drift[job];
                changed_.notify_all();
              }),
      steps_(context, desire, progress_, sentry_),
      jobs_(context.loop()) {
  // Any change may be the cure for any failure.
  desire_.on_change = [this] {
    not_before_.clear();
    changed_.notify_all();
  };
}

Reconciler::~Reconciler() { desire_.on_change = nullptr; }

void Reconciler::run() {
  for (;;) changed_.wait(reconcile());
}

// Returns when the next pause ends.
std::optional<Instant> Reconciler::reconcile() {
  const std::vector<Job> jobs = derive_work(desire_.current(), progress_);
  for (auto& [id, running] : running_) {
    const auto wanted = std::ranges::find(jobs, id, &Job::id);
    if (wanted == jobs.end() || wanted->input != running.job.input) running.stale.set();
  }
  std::optional<Instant> next;
  for (const Job& job : jobs) {
    if (!job.waits_for.empty() || !has_room_for(job.id)) continue;
    const auto pause = not_before_.find(job.id);
    if (pause == not_before_.end() || pause->second <= context_.loop().now()) {
      start(job);
    } else {
      next = std::min(next.value_or(pause->second), pause->second);
    }
  }
  const auto precedes_modules = [](const Job& job) { return job.id.step <= Step::Crds; };
  const bool has_crds = std::ranges::none_of(jobs, precedes_modules);
  if (!std::exchange(has_crds_, has_crds) && has_crds) context_.journal.info("all CRDs are established");
  const bool is_idle = jobs.empty() && running_.empty();
  if (!std::exchange(is_at_rest_, is_idle) && is_idle) rest();
  return next;
}

// A module has one job at a time, but its CRDs may be restored while another job waits for them.
bool Reconciler::has_room_for(const JobId& id) const {
  std::ptrdiff_t alike = 0;
  for (const auto& [other, running] : running_) {
    if (other.module == id.module && (other.step == Step::Crds) == (id.step == Step::Crds)) return false;
    if (other.step == id.step) ++alike;
  }
  return alike < kJobsAtOnce;
}

void Reconciler::start(const Job& job) {
  Attempt& attempt = progress_.attempts[job.id];
  if (attempt.input != job.input) attempt = {.input = job.input};
  attempt.succeeded = false;
  Running& running = running_.try_emplace(job.id, context_.loop(), job).first->second;
  jobs_.spawn([this, job, &running, layout = desire_.current().layout] {
    const Instant began = context_.loop().now();
    const Work carry_out = [&] {
      const Done done = steps_.run(job.id, layout.get(), running.activity);
      conclude(job, done, context_.loop().now() - began);
    };
    first_of(context_.loop(), {carry_out, [&] { running.stale.wait(); }});
    running_.erase(job.id);
    changed_.notify_all();
  });
}

void Reconciler::conclude(const Job& job, const Done& done, Duration took) {
  Tally& tally = tallies_[job.id];
  ++tally.runs;
  tally.seconds += std::chrono::duration<double>{took}.count();
  Attempt& attempt = progress_.attempts[job.id];
  if (done) {
    attempt = {.input = job.input, .drift = job.drift, .succeeded = true};
    // Objects may have failed for want of these.
    if (job.id.step == Step::Crds) {
      std::erase_if(not_before_, [](const auto& entry) { return entry.first.step != Step::Crds; });
    }
    if (job.id.step == Step::Heal) not_before_[job.id] = context_.loop().now() + kBetweenHealings;
    return;
  }
  ++tally.failures;
  const bool is_news = attempt.errors != done.error();
  attempt = {.input = job.input, .errors = done.error(), .failures = attempt.failures + 1};
  const Duration pause = pause_after(attempt.failures, context_.loop().random());
  not_before_[job.id] = context_.loop().now() + pause;
  for (const Diagnostic& error : attempt.errors) {
    context_.journal.report(error, {{"module", job.id.module},
                                    {"step", to_string(job.id.step)},
                                    {"failures", attempt.failures},
                                    {"retryIn", format_duration(pause)}});
  }
  if (!is_news) return;
  const std::string subject = job.id.module.empty() ? "" : format("module {}: ", job.id.module);
  context_.journal.event(Severity::Warning, job.id.step == Step::Crds ? "CrdsFailed" : "StepFailed",
                         subject + one_line(attempt.errors.front()));
}

void Reconciler::rest() {
  has_converged_ = true;
  context_.journal.info("converged");
#ifdef __GLIBC__
  // The allocator would otherwise keep the peak of a convergence for ever.
  ::malloc_trim(0);
#endif
}

Term Reconciler::term() const {
  Term term{.progress = progress_, .tallies = tallies_, .has_converged = has_converged_};
  for (const auto& [id, running] : running_) term.activities[id] = running.activity;
  return term;
}

}  // namespace keelson::modules
