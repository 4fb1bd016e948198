#include "operator/bindings/queue.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace keelson::modules {
namespace {

constexpr std::size_t kLongQueue = 32;

void append_trigger(HookRun& run, Trigger trigger) {
  if (!trigger.group.empty()) trigger.event = {};
  if (!trigger.group.empty() && !run.triggers.empty() && run.triggers.back().group == trigger.group) {
    trigger.allows_failure = trigger.allows_failure && run.triggers.back().allows_failure;
    trigger.is_awaited = trigger.is_awaited || run.triggers.back().is_awaited;
    run.triggers.pop_back();
  }
  run.triggers.push_back(std::move(trigger));
}

bool can_join(const HookRun& run, const HookId& hook, const Trigger& trigger) {
  return run.hook == hook && !run.is_full &&
         run.synchronizes() == (trigger.type == Trigger::Type::Synchronization);
}

void drop_events_shown_by(const HookRun& synchronization, Queue& queue) {
  std::set<std::size_t> bindings;
  for (const Trigger& trigger : synchronization.triggers) bindings.insert(trigger.binding);
  for (HookRun& run : queue) {
    if (run.hook != synchronization.hook) continue;
    // One in a group may stand for other bindings too.
    std::erase_if(run.triggers, [&](const Trigger& trigger) {
      return trigger.type == Trigger::Type::Event && trigger.group.empty() &&
             bindings.contains(trigger.binding);
    });
  }
}

// Roughly, in bytes.
std::size_t weight_of(const HookRun& run) {
  std::size_t weight = sizeof run;
  for (const Trigger& trigger : run.triggers) {
    const Item& item = trigger.event.item;
    weight += sizeof trigger + item.filter_result.size() + (item.object ? item.object->size() : 0);
  }
  return weight;
}

std::size_t weight_of(const Queue& queue) {
  std::size_t weight = 0;
  for (const HookRun& run : queue) weight += weight_of(run);
  return weight;
}

using TriggerSet = std::set<const Trigger*>;

// Visits each trigger with the next one about the same object, schedule or group.
template <class Visit>
void each_succession(const Queue& queue, const Visit& visit) {
  using Subject = std::tuple<const HookId&, Trigger::Type, std::size_t, bool, std::string_view>;
  std::map<Subject, const Trigger*> latest;
  for (const HookRun& run : queue) {
    if (run.failures > 0 || run.synchronizes()) continue;
    for (const Trigger& trigger : run.triggers) {
      const Subject subject{run.hook, trigger.type, trigger.binding, trigger.allows_failure,
                            trigger.event.uid};
      if (const Trigger* earlier = std::exchange(latest[subject], &trigger)) visit(*earlier, trigger);
    }
  }
}

std::size_t drop_triggers(Queue& queue, const TriggerSet& dropped) {
  for (HookRun& run : queue) {
    std::vector<Trigger> kept;
    for (Trigger& trigger : run.triggers) {
      if (!dropped.contains(&trigger)) kept.push_back(std::move(trigger));
    }
    run.triggers = std::move(kept);
  }
  std::erase_if(queue, [](const HookRun& run) { return run.triggers.empty(); });
  return dropped.size();
}

std::size_t drop_superseded(Queue& queue) {
  TriggerSet dropped;
  each_succession(queue, [&](const Trigger& earlier, const Trigger& /*later*/) {
    const bool shows_object = earlier.type == Trigger::Type::Event && earlier.group.empty();
    if (!shows_object || earlier.event.type == WatchEvent::Modified) dropped.insert(&earlier);
  });
  return drop_triggers(queue, dropped);
}

std::size_t drop_short_lived(Queue& queue) {
  TriggerSet dropped;
  each_succession(queue, [&](const Trigger& earlier, const Trigger& later) {
    if (earlier.event.type == WatchEvent::Added && later.event.type == WatchEvent::Deleted)
      dropped.insert({&earlier, &later});
  });
  return drop_triggers(queue, dropped);
}

}  // namespace

void enqueue(Queue& queue, const HookId& hook, Trigger trigger, Instant now) {
  if (queue.empty() || !can_join(queue.back(), hook, trigger))
    queue.push_back({.hook = hook, .queued_at = now});
  append_trigger(queue.back(), std::move(trigger));
}

HookRun take_run(Queue& queue, std::size_t index) {
  const bool is_long = queue.size() > kLongQueue;
  HookRun run = std::exchange(queue[index], {});
  for (std::size_t i = index + 1; i < queue.size(); ++i) {
    if (can_join(run, queue[i].hook, queue[i].triggers.front())) {
      for (Trigger& trigger : std::exchange(queue[i].triggers, {})) append_trigger(run, std::move(trigger));
    } else if (!is_long || queue[i].hook == run.hook) {
      break;
    }
  }
  if (run.synchronizes()) drop_events_shown_by(run, queue);
  std::erase_if(queue, [](const HookRun& waiting) { return waiting.triggers.empty(); });
  return run;
}

void drop_allowed_failures(HookRun& run) {
  std::erase_if(run.triggers, [](const Trigger& trigger) { return trigger.allows_failure; });
}

std::size_t thin_out(Queue& queue, std::size_t limit) {
  queue.front().is_full = weight_of(queue.front()) > limit / 4;
  if (weight_of(queue) <= limit) return 0;
  const std::size_t superseded = drop_superseded(queue);
  return superseded + (weight_of(queue) > limit ? drop_short_lived(queue) : 0);
}

Instant TokenBucket::next_token(const RateLimit& limit) const {
  if (!full_at_ || limit.interval <= 0s) return Instant::min();
  // A burst that would take more than a year to earn is as good as endless.
  const long long spare = std::min<long long>(limit.burst - 1, std::chrono::years{1} / limit.interval);
  return *full_at_ - limit.interval * spare;
}

void TokenBucket::take_token(const RateLimit& limit, Instant now) {
  full_at_ = std::max(full_at_.value_or(now), now) + limit.interval;
}

}  // namespace keelson::modules
