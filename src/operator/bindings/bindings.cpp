#include "operator/bindings/bindings.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "operator/bindings/monitor.hpp"
#include "operator/jq/jq.hpp"

namespace keelson::modules {
namespace {

// The wall clock may be set, or the machine suspended, during a long wait.
constexpr Duration kBetweenLooksAtTheClock = 1min;

Trigger trigger_of(Trigger::Type type, const Binding& binding, std::size_t index) {
  return {.type = type, .binding = index, .group = binding.group, .allows_failure = binding.allow_failure};
}

}  // namespace

struct Bindings::BoundHook {
  BoundHook(Loop& loop, Hook configured) : hook(std::move(configured)), schedules(loop) {}

  Snapshots snapshots() const {
    Snapshots all;
    for (const auto& monitor : monitors) all.push_back(&monitor->snapshot());
    return all;
  }

  Hook hook;
  bool is_enlisted = false;
  std::vector<std::unique_ptr<Monitor>> monitors;
  TaskGroup schedules;
};

Bindings::Bindings(Context context, KindFinder& kinds, Dispatcher& dispatcher)
    : context_(context), kinds_(kinds), dispatcher_(dispatcher), watches_(context.api) {}

// The dispatcher goes on while the monitors are ended, so it must first let go of their snapshots.
Bindings::~Bindings() {
  context_.loop().shielded([this] {
    for (const auto& [id, bound] : bound_) dispatcher_.dismiss(id);
  });
}

Done Bindings::start(const Module& module, const std::vector<Hook>& hooks) {
  if (auto listed = list(module, hooks); !listed) return as_done(listed);
  for (const auto& [id, bound] : bound_) {
    if (id.module == module.name && !std::exchange(bound->is_enlisted, true)) synchronize(id, *bound);
  }
  if (auto synchronized = dispatcher_.await_synchronization(module.name); !synchronized) return synchronized;
  for (const auto& entry : bound_) {
    BoundHook& bound = *entry.second;
    if (entry.first.module != module.name || bound.schedules.size() > 0) continue;
    for (std::size_t i = 0; i < bound.hook.schedules.size(); ++i) {
      bound.schedules.spawn(
          [this, id = entry.first, &bound, i] { keep_schedule(id, bound.hook.schedules[i], i); });
    }
  }
  return {};
}

Result<> Bindings::list(const Module& module, const std::vector<Hook>& hooks) {
  stop_all_but(module.name, hooks);
  std::map<HookId, std::unique_ptr<BoundHook>> fresh;
  for (const Hook& hook : hooks) {
    const HookId id{module.name, hook.file};
    if (bound_.contains(id) || !hook.has_queued_bindings()) continue;
    auto bound = bind(module, hook);
    if (!bound) return bound.error();
    fresh.emplace(id, std::move(*bound));
  }
  for (const auto& [id, bound] : fresh) {
    for (const auto& monitor : bound->monitors) {
      if (auto listed = monitor->wait_until_listed(); !listed) return listed;
    }
  }
  for (const auto& [id, bound] : fresh) {
    for (const auto& monitor : bound->monitors) monitor->follow_changes();
  }
  bound_.merge(fresh);
  return {};
}

void Bindings::stop(const std::string& module) { stop_all_but(module, {}); }

Snapshots Bindings::snapshots_of(const std::string& module, const Hook& hook) const {
  const auto bound = bound_.find({module, hook.file});
  return bound != bound_.end() && bound->second->hook.stamp == hook.stamp ? bound->second->snapshots()
                                                                          : Snapshots{};
}

// Stopping one lets others run, so each is looked for afresh.
void Bindings::stop_all_but(const std::string& module, const std::vector<Hook>& hooks) {
  const auto must_stop = [&](const auto& entry) {
    const Hook& bound = entry.second->hook;
    const auto hook = std::ranges::find(hooks, bound.file, &Hook::file);
    return entry.first.module == module && (hook == hooks.end() || hook->stamp != bound.stamp);
  };
  for (auto next = std::ranges::find_if(bound_, must_stop); next != bound_.end();
       next = std::ranges::find_if(bound_, must_stop)) {
    const auto stopped = bound_.extract(next);
    dispatcher_.dismiss(stopped.key());
  }
}

Result<std::unique_ptr<Bindings::BoundHook>> Bindings::bind(const Module& module, const Hook& hook) {
  const Location where{module.folder / hook.file};
  auto bound = std::make_unique<BoundHook>(context_.loop(), hook);
  for (const KubernetesBinding& binding : hook.watches) {
    const auto checked =
        binding.jq_filter.empty() ? Result<void, JqError>{} : context_.jq.check(binding.jq_filter);
    if (!checked) {
      return Diagnostic{.code = "jq-failed",
                        .message = format("{}: jqFilter {}", binding.place, checked.error().what),
                        .where = where};
    }
    auto resource = kinds_.find(binding.api_version, binding.kind);
    if (!resource) {
      resource.error().message.insert(0, binding.place + ": ");
      resource.error().where = where;
      return resource.error();
    }
    bound->monitors.push_back(std::make_unique<Monitor>(context_, watches_, kinds_, binding,
                                                        std::move(*resource), where, module.name));
  }
  return bound;
}

// A binding's events go to the queue that has its synchronization, and so come after it.
void Bindings::synchronize(const HookId& id, BoundHook& bound) {
  dispatcher_.enlist(id, bound.hook, bound.snapshots());
  for (std::size_t i = 0; i < bound.monitors.size(); ++i) {
    const KubernetesBinding& binding = bound.hook.watches[i];
    if (binding.runs_on_synchronization) {
      Trigger trigger = trigger_of(Trigger::Type::Synchronization, binding, i);
      trigger.is_awaited = binding.is_awaited;
      dispatcher_.trigger(id, binding.queue, std::move(trigger));
    }
    bound.monitors[i]->on_event = [this, id, &binding, i](ObjectEvent event) {
      Trigger trigger = trigger_of(Trigger::Type::Event, binding, i);
      trigger.event = std::move(event);
      dispatcher_.trigger(id, binding.queue, std::move(trigger));
    };
  }
}

// Times that were missed are made up for once.
void Bindings::keep_schedule(const HookId& id, const ScheduleBinding& binding, std::size_t index) {
  Loop& loop = context_.loop();
  while (const auto due = binding.crontab.next_after(loop.wall_time())) {
    while (loop.wall_time() < *due)
      loop.sleep(std::min<Duration>(*due - loop.wall_time(), kBetweenLooksAtTheClock));
    dispatcher_.trigger(id, binding.queue, trigger_of(Trigger::Type::Schedule, binding, index));
  }
}

}  // namespace keelson::modules
