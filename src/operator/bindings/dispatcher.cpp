#include "operator/bindings/dispatcher.hpp"

#include <algorithm>
#include <iterator>

#include "base/errors.hpp"
#include "base/scope_exit.hpp"
#include "base/tasks.hpp"
#include "base/text.hpp"
#include "operator/retry.hpp"

namespace keelson::modules {
namespace {

// A hook's events wait for a lull, so that a burst is one run however quick the hook is.
constexpr Duration kLull = 100ms;
constexpr Duration kLongestWaitForLull = 2s;

constexpr std::size_t kLargestContexts = 64 * os::kMebibyte;
constexpr std::size_t kLargestHeldQueue = 32 * os::kMebibyte;

std::string describe_hook(const HookId& hook) {
  return hook.module.empty() ? "the global hook " + hook.file
                             : format("{} of module {}", hook.file, hook.module);
}

}  // namespace

Dispatcher::Dispatcher(Context context, RunHook run_hook,
                       std::function<void(const std::string&)> on_synchronized)
    : context_(context),
      run_hook_(std::move(run_hook)),
      on_synchronized_(std::move(on_synchronized)),
      changed_(context.loop()),
      tasks_(context.loop()) {}

void Dispatcher::enlist(const HookId& id, Hook hook, Snapshots snapshots) {
  enlisted_[id] = std::make_shared<Enlisted>(Enlisted{std::move(hook), std::move(snapshots)});
}

void Dispatcher::dismiss(const HookId& id) {
  enlisted_.erase(id);
  for (auto& [name, lane] : lanes_)
    std::erase_if(lane.waiting, [&](const HookRun& run) { return run.hook == id; });
  changed_.notify_all();
  const auto runs_it = [&](const auto& entry) {
    return entry.second.running && entry.second.running->hook == id;
  };
  changed_.wait([&] { return std::ranges::none_of(lanes_, runs_it); });
}

void Dispatcher::trigger(const HookId& id, const std::string& queue, Trigger trigger) {
  if (!enlisted_.contains(id)) return;
  const Instant now = context_.loop().now();
  if (trigger.type == Trigger::Type::Event) enlisted_.at(id)->last_event = now;
  const auto [lane, is_new] = lanes_.try_emplace(queue);
  if (is_new) tasks_.spawn([this, &entry = *lane] { serve(entry.first, entry.second); });
  enqueue(lane->second.waiting, id, std::move(trigger), now);
  changed_.notify_all();
}

Done Dispatcher::await_synchronization(const std::string& module) {
  const ScopeExit stop_awaiting{[this, entry = awaited_.insert(module)] { awaited_.erase(entry); }};
  changed_.notify_all();
  const auto is_awaited = [&](const HookRun& run) {
    return run.hook.module == module && run.synchronizes() &&
           std::ranges::any_of(run.triggers, &Trigger::is_awaited);
  };
  for (;; changed_.wait()) {
    bool is_pending = false;
    for (const auto& [name, lane] : lanes_) {
      const bool is_queued = std::ranges::any_of(lane.waiting, is_awaited);
      is_pending = is_pending || is_queued || (lane.running && is_awaited(*lane.running));
      if (!is_queued || lane.running) continue;
      const HookRun& first = *first_in_line(name, lane);
      if (first.not_before <= context_.loop().now()) continue;
      if (is_awaited(first)) return first.errors;
      return Diagnostics{
          {.code = "hook-failed",
           .message = format("a synchronization waits in the queue {} behind {}, which has failed", name,
                             describe_hook(first.hook))}};
    }
    if (!is_pending) return {};
  }
}

Done Dispatcher::excluding_main_queue(const std::string& module, const std::function<Done()>& work) {
  const ScopeExit admit{[this, entry = excluded_.insert(module)] {
    excluded_.erase(entry);
    changed_.notify_all();
  }};
  changed_.notify_all();
  changed_.wait([&] {
    const auto main = lanes_.find(std::string{kMainQueue});
    return main == lanes_.end() || !main->second.running || main->second.running->hook.module != module;
  });
  return work();
}

void Dispatcher::hold_global_hooks(bool holds) {
  if (std::exchange(holds_global_hooks_, holds) != holds) changed_.notify_all();
}

void Dispatcher::await_token(const HookId& id, const RateLimit& limit) {
  Loop& loop = context_.loop();
  while (buckets_[id].next_token(limit) > loop.now()) loop.sleep_until(buckets_[id].next_token(limit));
  buckets_[id].take_token(limit, loop.now());
}

void Dispatcher::retry_now() {
  for (auto& [name, lane] : lanes_) {
    for (HookRun& run : lane.waiting) run.not_before = {};
  }
  changed_.notify_all();
}

std::vector<QueueStatus> Dispatcher::status() const {
  std::vector<QueueStatus> queues;
  for (const auto& [name, lane] : lanes_) {
    QueueStatus& queue =
        queues.emplace_back(QueueStatus{.name = name, .is_running = lane.running.has_value()});
    for (const HookRun& run : lane.waiting) queue.length += run.triggers.size();
    if (lane.running) queue.length += lane.running->triggers.size();
    if (queue.length == 0) continue;
    const HookRun& first = lane.running ? *lane.running : lane.waiting.front();
    queue.hook = first.hook;
    queue.failures = first.failures;
    queue.errors = first.errors;
  }
  return queues;
}

void Dispatcher::serve(const std::string& name, Lane& lane) {
  for (;;) {
    const auto first = first_in_line(name, lane);
    if (first == lane.waiting.end()) {
      changed_.wait();
    } else if (const Instant due = due_time(*first); due > context_.loop().now()) {
      changed_.wait(due);
    } else {
      lane.running = take_run(lane.waiting, static_cast<std::size_t>(first - lane.waiting.cbegin()));
      run(name, lane);
      lane.running.reset();
      changed_.notify_all();
    }
  }
}

Queue::const_iterator Dispatcher::first_in_line(const std::string& name, const Lane& lane) const {
  return std::ranges::find_if(lane.waiting, [&](const HookRun& run) {
    const std::string& module = run.hook.module;
    if (name != kMainQueue || (run.synchronizes() && awaited_.contains(module))) return true;
    return !excluded_.contains(module) && !(module.empty() && holds_global_hooks_);
  });
}

Instant Dispatcher::due_time(const HookRun& run) {
  const Enlisted& enlisted = *enlisted_.at(run.hook);
  const Instant due = std::max(run.not_before, buckets_[run.hook].next_token(enlisted.hook.rate_limit));
  if (run.triggers.front().type != Trigger::Type::Event) return due;
  return std::max(due, std::min(enlisted.last_event + kLull, run.queued_at + kLongestWaitForLull));
}

void Dispatcher::run(const std::string& name, Lane& lane) {
  Loop& loop = context_.loop();
  HookRun& running = *lane.running;
  const std::shared_ptr<const Enlisted> enlisted = enlisted_.at(running.hook);
  Contexts contexts =
      binding_contexts(enlisted->hook, enlisted->snapshots, running.triggers, kLargestContexts);
  if (contexts.count < running.triggers.size()) {
    const auto rest = running.triggers.begin() + static_cast<std::ptrdiff_t>(contexts.count);
    lane.waiting.push_front({running.hook,
                             {std::make_move_iterator(rest), std::make_move_iterator(running.triggers.end())},
                             running.queued_at});
    running.triggers.erase(rest, running.triggers.end());
  }

  const Instant began = loop.now();
  buckets_[running.hook].take_token(enlisted->hook.rate_limit, began);
  const auto is_dismissed = [&] {
    return !enlisted_.contains(running.hook) || enlisted_.at(running.hook) != enlisted;
  };
  Done done;
  const Work carry_out = [&] {
    done = run_hook_(running.hook.module, enlisted->hook, std::move(contexts.text), running.synchronizes());
  };
  first_of(loop, {carry_out, [&] { changed_.wait(is_dismissed); }});
  if (is_dismissed()) return;

  totals_[running.hook].count(done.has_value(), loop.now() - began);
  const bool synchronizes = running.synchronizes();
  if (!done) take_failure(name, lane, std::move(done.error()));
  if (synchronizes && (done || running.triggers.empty())) on_synchronized_(running.hook.module);
}

void Dispatcher::take_failure(const std::string& name, Lane& lane, Diagnostics errors) {
  HookRun& run = *lane.running;
  drop_allowed_failures(run);
  JsonObject fields{{"module", run.hook.module}, {"hook", run.hook.file}, {"queue", name}};
  if (run.triggers.empty()) {
    for (Diagnostic& error : errors) {
      context_.journal.report(as_warning(std::move(error), "the run is dropped, as allowFailure says"),
                              fields);
    }
    return;
  }
  const Duration pause = pause_after(++run.failures, context_.loop().random());
  fields["failures"] = run.failures;
  fields["retryIn"] = format_duration(pause);
  for (const Diagnostic& error : errors) context_.journal.report(error, fields);
  if (errors != run.errors) {
    context_.journal.event(Severity::Warning, "HookFailed",
                           format("{}: {}", describe_hook(run.hook), errors.front().message));
  }
  run.errors = std::move(errors);
  run.not_before = context_.loop().now() + pause;
  lane.waiting.push_front(run);
  if (const std::size_t dropped = thin_out(lane.waiting, kLargestHeldQueue); dropped > 0) {
    context_.journal.report(
        {.severity = Severity::Warning,
         .code = "queue-thinned",
         .message = format("the queue {} has outgrown {}, and drops {} that later ones make obsolete", name,
                           os::describe_size(kLargestHeldQueue), count_of(dropped, "binding context"))},
        {{"queue", name}});
  }
}

}  // namespace keelson::modules
