#pragma once

#include <deque>
#include <string>
#include <vector>

#include "operator/bindings/snapshot.hpp"

// What waits in a queue, and how it is combined into runs. All pure.
namespace keelson::modules {

struct HookId {
  std::string module;  // Empty for a global hook.
  std::string file;
  auto operator<=>(const HookId&) const = default;
};

// One reason to run a hook. It becomes one binding context.
struct Trigger {
  enum class Type { Schedule, Synchronization, Event };

  Type type = Type::Schedule;
  std::size_t binding = 0;  // Among the hook's schedules, or else its watches.
  std::string group;
  bool allows_failure = false;
  bool is_awaited = false;  // For a synchronization.
  ObjectEvent event;
};

// A run that is still to be made. Its triggers are all synchronizations, or none is.
struct HookRun {
  HookId hook;
  std::vector<Trigger> triggers;
  Instant queued_at;
  int failures = 0;
  Diagnostics errors;  // Of the last failure.
  Instant not_before;
  bool is_full = false;  // It has failed, and takes in no more neighbours.

  bool synchronizes() const { return triggers.front().type == Trigger::Type::Synchronization; }
};

using Queue = std::deque<HookRun>;

// It joins the last run if that is for the same hook. Of neighbours in one group, the last stands for all.
void enqueue(Queue& queue, const HookId& hook, Trigger trigger, Instant now);

// Takes out the run at `index`, with its neighbours for the same hook. Hooks that watch the same objects take
// turns in a queue and are never neighbours, so from a long queue it takes all that are for the hook.
//
// A synchronization shows what exists as it runs, so the events that its bindings have queued are dropped.
HookRun take_run(Queue& queue, std::size_t index);

// Leaves of a failed run what must be tried again.
void drop_allowed_failures(HookRun& run);

// Bounds a queue that is held up by its first run, which has failed and keeps its contexts. Past `limit`
// bytes, what a later trigger supersedes is dropped. If that is not enough, so are objects that came and went
// unseen, as they are after an expired version. Gives the number of triggers dropped.
std::size_t thin_out(Queue& queue, std::size_t limit);

// Lets a hook run `burst` times at once, and then once in each interval.
class TokenBucket {
 public:
  Instant next_token(const RateLimit& limit) const;
  void take_token(const RateLimit& limit, Instant now);

 private:
  std::optional<Instant> full_at_;
};

}  // namespace keelson::modules
