#include "report/trace.hpp"

#include <algorithm>
#include <map>
#include <queue>
#include <set>

#include "base/json.hpp"
#include "base/time.hpp"
#include "report/printable.hpp"

namespace keelson::report {
namespace {

std::string_view title_of(Span::Kind kind) {
  switch (kind) {
    case Span::Kind::Stage: return "critical path";
    case Span::Kind::Step: return "steps";
    case Span::Kind::Wait: return "waits";
    case Span::Kind::Request: return "requests";
    case Span::Kind::Watch: return "watches";
  }
  return "";
}

// Viewers cannot draw spans that overlap in one row, so each takes the first row that is free.
class Rows {
 public:
  // Spans come in the order of their starts.
  std::size_t place(const Span& span) {
    for (; !busy_.empty() && busy_.top().first <= span.start; busy_.pop()) free_.insert(busy_.top().second);
    const std::size_t row = free_.empty() ? busy_.size() : free_.extract(free_.begin()).value();
    busy_.emplace(span.end, row);
    return row;
  }

 private:
  using Taken = std::pair<Instant, std::size_t>;

  std::priority_queue<Taken, std::vector<Taken>, std::greater<>> busy_;
  std::set<std::size_t> free_;
};

}  // namespace

std::string chrome_trace(std::vector<Span> spans) {
  std::ranges::stable_sort(spans, {}, &Span::start);
  const auto microseconds = [&](Instant when) {
    return std::chrono::floor<std::chrono::microseconds>(when - spans.front().start).count();
  };
  std::string text = R"({"displayTimeUnit":"ms","traceEvents":[)";
  const auto add = [&](const Json& event) { text += (text.ends_with('[') ? "\n" : ",\n") + to_json(event); };
  std::map<Span::Kind, Rows> rows;
  for (const Span& span : spans) {
    const int group = static_cast<int>(span.kind) + 1;
    const std::string_view title = title_of(span.kind);
    if (!rows.contains(span.kind)) {
      add(JsonObject{
          {"name", "process_name"}, {"ph", "M"}, {"pid", group}, {"args", JsonObject{{"name", title}}}});
    }
    JsonObject event{{"name", span.name},
                     {"cat", title},
                     {"ph", "X"},
                     {"ts", microseconds(span.start)},
                     {"dur", microseconds(span.end) - microseconds(span.start)},
                     {"pid", group},
                     {"tid", rows[span.kind].place(span) + 1}};
    if (!span.detail.empty()) event["args"] = JsonObject{{"detail", span.detail}};
    add(printable_json(event));
  }
  return text + "\n]}\n";
}

}  // namespace keelson::report
