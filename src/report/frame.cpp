#include "report/frame.hpp"

#include <algorithm>
#include <chrono>

#include "base/text.hpp"
#include "report/printable.hpp"

namespace keelson::report {
namespace {

constexpr std::size_t kWaitsInFrame = 6;
constexpr std::size_t kBarWidth = 24;
constexpr Duration kLeastShownWait = 1s;  // Shorter ones would only flicker.

// Whole seconds, so that an idle frame changes once a second.
std::string clock_text(Duration elapsed) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(elapsed).count();
  return format("{}:{:02}", seconds / 60, seconds % 60);
}

std::string headline(const Progress& progress, Duration elapsed) {
  const std::size_t done = std::min(progress.done(), progress.total());
  const std::string bar(kBarWidth * done / std::max<std::size_t>(progress.total(), 1), '=');
  const std::string failed = progress.failed() > 0 ? format(", {} failed", progress.failed()) : "";
  return format("[{:{}}] {} of {} done{}  {}", bar, kBarWidth, done, progress.total(), failed,
                clock_text(elapsed));
}

std::string wait_row(const Wait& wait, Instant now, std::size_t columns, Style style) {
  if (wait.urgency == Urgency::Failed)
    return style.paint(Ink::Red, fit("  failed  " + describe(wait), columns));
  const bool troubled = wait.urgency == Urgency::Troubled;
  const std::string row = fit(
      format("{} {:>6}  {}", troubled ? '!' : ' ', clock_text(now - wait.since), describe(wait)), columns);
  return troubled ? style.paint(Ink::Yellow, row) : row;
}

}  // namespace

std::vector<std::string> draw_frame(const Progress& progress, Instant started, Instant now, ScreenSize screen,
                                    Style style) {
  // Some terminals wrap as soon as the last column is written.
  const std::size_t columns = screen.columns - 1;
  std::vector<std::string> lines{style.paint(Ink::Bold, fit(headline(progress, now - started), columns))};

  // The headline, the line that counts the rest, and the cursor each need a row.
  constexpr std::size_t kOtherRows = 3;
  if (screen.rows <= kOtherRows) return lines;
  const std::size_t room = std::min(kWaitsInFrame, screen.rows - kOtherRows);

  std::vector<const Wait*> waits = progress.waits();
  std::erase_if(waits, [&](const Wait* wait) {
    return wait->urgency > Urgency::Troubled && now - wait->since < kLeastShownWait;
  });
  std::size_t unshown = waits.size();
  for (const Wait& wait : group_by_reason(std::move(waits))) {
    if (lines.size() > room) break;
    lines.push_back(wait_row(wait, now, columns, style));
    unshown -= 1 + wait.others;
  }
  if (unshown > 0)
    lines.push_back(style.paint(Ink::Dim, fit(format("{:10}and {} more", "", unshown), columns)));
  return lines;
}

}  // namespace keelson::report
