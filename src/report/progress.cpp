#include "report/progress.hpp"

#include <algorithm>
#include <string_view>
#include <tuple>
#include <utility>

#include "base/text.hpp"
#include "report/printable.hpp"

namespace keelson::report {

std::string subject_of(const Wait& wait) {
  return printable_line(to_string(wait.object)) +
         (wait.others > 0 ? format(" and {} more", wait.others) : "");
}

std::string describe(const Wait& wait) { return subject_of(wait) + ": " + printable_line(wait.reason); }

std::vector<Wait> group_by_reason(std::vector<const Wait*> waits) {
  std::stable_sort(waits.begin(), waits.end(), [](const Wait* a, const Wait* b) {
    return std::tie(a->urgency, a->since) < std::tie(b->urgency, b->since);
  });
  std::vector<Wait> groups;
  std::map<std::pair<Urgency, std::string_view>, std::size_t> positions;
  for (const Wait* wait : waits) {
    const auto [position, is_new] = positions.try_emplace({wait->urgency, wait->reason}, groups.size());
    if (is_new) {
      groups.push_back(*wait);
    } else {
      ++groups[position->second].others;
    }
  }
  return groups;
}

void Progress::record(const Event& event, Instant now) {
  if (const auto* started = std::get_if<event::Started>(&event)) {
    total_ += started->objects;
  } else if (const auto* acted = std::get_if<event::Acted>(&event)) {
    waits_.erase(acted->object);
    written_.insert(acted->object);
    if (acted->action == Action::Kept) kept_.push_back(*acted);
    if (!acted->loses.empty()) losses_.push_back(*acted);
  } else if (const auto* waiting = std::get_if<event::Waiting>(&event)) {
    const Urgency calm = written_.contains(waiting->object) ? Urgency::Working : Urgency::Queued;
    set_wait(waiting->object, waiting->reason, waiting->troubled ? Urgency::Troubled : calm, now);
  } else if (const auto* settled = std::get_if<event::Settled>(&event)) {
    waits_.erase(settled->object);
    written_.erase(settled->object);
    ++done_;
    end_in_component(settled->object, &ComponentProgress::done);
  } else if (const auto* failed = std::get_if<event::Failed>(&event)) {
    waits_.erase(failed->object);
    set_wait(failed->object, failed->reason, Urgency::Failed, now);
    ++failed_;
    end_in_component(failed->object, &ComponentProgress::failed);
  } else if (const auto* component = std::get_if<event::Component>(&event)) {
    record_component(*component);
  } else if (const auto* migrating = std::get_if<event::Migrating>(&event)) {
    const std::string of_total = migrating->total ? format(" of {}", *migrating->total) : "";
    set_wait(migrating->crd, format("migrating instances: {}{} done", migrating->done, of_total),
             Urgency::Working, now);
  }
}

void Progress::record_component(const event::Component& component) {
  ComponentProgress& progress = components_[component.name];
  // A rollback starts it again.
  if (progress.total > 0)
    std::erase_if(unfinished_, [&](const auto& entry) { return entry.second == component.name; });
  progress = {.stage = component.stage, .total = component.objects.size()};
  for (const ObjectKey& object : component.objects) unfinished_[object] = component.name;
}

void Progress::end_in_component(const ObjectKey& object, std::size_t ComponentProgress::*count) {
  if (const auto entry = unfinished_.extract(object)) ++(components_.at(entry.mapped()).*count);
}

std::vector<const Wait*> Progress::waits() const {
  std::vector<const Wait*> all;
  all.reserve(waits_.size());
  for (const auto& [object, wait] : waits_) all.push_back(&wait);
  return all;
}

void Progress::set_wait(const ObjectKey& object, std::string reason, Urgency urgency, Instant now) {
  Wait& wait = waits_.try_emplace(object, Wait{.object = object, .since = now}).first->second;
  wait.reason = std::move(reason);
  wait.urgency = urgency;
}

}  // namespace keelson::report
