#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/text.hpp"
#include "report/display.hpp"
#include "report/printable.hpp"
#include "report/result_line.hpp"

namespace keelson::report {
namespace {

constexpr Duration kWorthTelling = 5s;  // Also the least time between two batches of waits.
constexpr std::size_t kLinesPerBatch = 8;
constexpr std::size_t kTroublesPerBatch = 20;

class PlainDisplay final : public Display {
 public:
  PlainDisplay(const Progress& progress, Options options, Console console)
      : progress_(progress), options_(std::move(options)), console_(std::move(console)) {}

  void show(const Event& event) override {
    if (const auto* acted = std::get_if<event::Acted>(&event)) {
      if (!is_quiet() || options_.format == Format::Names) console_.out.write(result_line(*acted, options_));
    } else if (const auto* waiting = std::get_if<event::Waiting>(&event)) {
      show_wait(*waiting);
    } else if (const auto* settled = std::get_if<event::Settled>(&event)) {
      told_.erase(settled->object);
    } else if (const auto* component = std::get_if<event::Component>(&event)) {
      if (options_.verbosity == Verbosity::Verbose && component->stage == event::Component::Stage::Loaded)
        say(format("loaded: {}\n", printable_line(component->name)));
    }
  }

  void say(const std::string& text) override { console_.err.write(text); }

  void tick(Instant now) override {
    if (is_quiet() || now < next_batch_) return;
    std::vector<const Wait*> due;
    for (const Wait* wait : progress_.waits()) {
      if (now - wait->since >= kWorthTelling && is_news(wait->object, wait->reason)) due.push_back(wait);
    }
    if (due.empty()) return;
    next_batch_ = now + kWorthTelling;
    troubles_told_ = 0;
    tell_batch(group_by_reason(std::move(due)));
  }

  void close() override {}

 private:
  bool is_quiet() const { return options_.verbosity == Verbosity::Quiet; }
  bool is_news(const ObjectKey& object, const std::string& reason) {
    return told_[object].insert(reason).second;
  }

  // One dead webhook can trouble hundreds of objects; past a few, they wait for the next batch.
  void show_wait(const event::Waiting& waiting) {
    const bool is_urgent = waiting.troubled && troubles_told_ < kTroublesPerBatch;
    if (is_quiet() || (!is_urgent && options_.verbosity != Verbosity::Verbose)) return;
    if (!is_news(waiting.object, waiting.reason)) return;
    ++troubles_told_;
    tell({.object = waiting.object, .reason = waiting.reason});
  }

  void tell(const Wait& wait) {
    say(format("{}: {}\n", wait.urgency == Urgency::Failed ? "failed" : "waiting", describe(wait)));
  }

  void tell_batch(const std::vector<Wait>& groups) {
    std::size_t untold = 0;
    for (std::size_t i = 0; i < groups.size(); ++i) {
      if (i < kLinesPerBatch) {
        tell(groups[i]);
      } else {
        untold += 1 + groups[i].others;
      }
    }
    if (untold > 0) say(format("waiting: {}; -v shows them all\n", count_of(untold, "more object")));
  }

  const Progress& progress_;
  Options options_;
  Console console_;
  std::map<ObjectKey, std::set<std::string>> told_;
  std::size_t troubles_told_ = 0;
  Instant next_batch_;
};

}  // namespace

std::unique_ptr<Display> make_plain_display(const Progress& progress, Options options, Console console) {
  return std::make_unique<PlainDisplay>(progress, std::move(options), std::move(console));
}

}  // namespace keelson::report
