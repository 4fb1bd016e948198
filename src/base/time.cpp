#include "base/time.hpp"

#include <array>
#include <charconv>
#include <ctime>
#include <utility>

#include "base/text.hpp"

namespace keelson {
namespace {

constexpr const char* kDateAndTime = "%Y-%m-%dT%H:%M:%S";

std::string date_and_time(WallTime time) {
  const std::time_t seconds = std::chrono::system_clock::to_time_t(time);
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), kDateAndTime, &parts)};
}

}  // namespace

std::optional<Duration> parse_duration(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, double>, 6> kUnits{
      {{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}, {"m", 60e9}, {"h", 3600e9}}};
  constexpr double kLongest = 1e18;  // Thirty years: adding it to an Instant cannot overflow.
  if (text == "0") return Duration{};
  double total = 0;
  do {
    double amount = 0;
    const auto [rest, error] = std::from_chars(text.begin(), text.end(), amount, std::chars_format::fixed);
    if (error != std::errc{} || !(amount >= 0)) return std::nullopt;
    text = {rest, text.end()};
    const auto* unit = std::ranges::find_if(kUnits, [&](const auto& u) { return text.starts_with(u.first); });
    if (unit == kUnits.end()) return std::nullopt;
    text.remove_prefix(unit->first.size());
    total += amount * unit->second;
  } while (!text.empty());
  if (total > kLongest) return std::nullopt;
  return Duration{static_cast<Duration::rep>(total)};
}

std::string format_duration(Duration duration) {
  const auto seconds = duration / 1s;
  if (duration < 1s) return format("{}ms", duration / 1ms);
  if (const auto tenths = duration / 100ms % 10; duration < 10s && tenths != 0) {
    return format("{}.{}s", seconds, tenths);
  }
  if (duration < 1min) return format("{}s", seconds);
  if (duration < 1h)
    return format("{}m{}", seconds / 60, seconds % 60 == 0 ? "" : format("{}s", seconds % 60));
  const auto minutes = seconds / 60 % 60;
  return format("{}h{}", seconds / 3600, minutes == 0 ? "" : format("{}m", minutes));
}

std::string format_time(WallTime time) { return date_and_time(time) + "Z"; }

std::string format_micro_time(WallTime time) {
  return format("{}.{:06}Z", date_and_time(time), time.time_since_epoch() / 1us % 1'000'000);
}

std::optional<WallTime> parse_time(std::string_view text) {
  const std::string terminated{text};
  std::tm parts{};
  const char* after = strptime(terminated.c_str(), kDateAndTime, &parts);
  if (after == nullptr) return std::nullopt;
  const std::string_view rest{after};
  const auto zone_at = rest.find_first_of("Z+-");
  if (zone_at == std::string_view::npos) return std::nullopt;
  const auto fraction = parse_duration(format("0{}s", rest.substr(0, zone_at)));
  std::tm zone{};
  const char* end = strptime(after + zone_at, "%z", &zone);
  if (!fraction || *fraction > 1s || end == nullptr || *end != '\0') return std::nullopt;
  // Credentials that never expire say so with dates beyond what nanoseconds can count.
  constexpr std::time_t kFarthest = 9'000'000'000;
  const std::time_t seconds = std::clamp(timegm(&parts) - zone.tm_gmtoff, -kFarthest, kFarthest);
  return std::chrono::system_clock::from_time_t(seconds) + *fraction;
}

}  // namespace keelson
