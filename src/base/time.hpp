#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace keelson {

using namespace std::chrono_literals;

using Duration = std::chrono::nanoseconds;
using Instant = std::chrono::steady_clock::time_point;   // For waits and deadlines.
using WallTime = std::chrono::system_clock::time_point;  // Only for what is stored or shown.

// Go's notation: "90s", "1h30m", "1.5s", "250ms", "0".
std::optional<Duration> parse_duration(std::string_view text);

// For people: "250ms", "1.5s", "42s", "2m30s".
std::string format_duration(Duration duration);

// RFC 3339 in UTC, to the second; and with the six decimals that a Lease demands.
std::string format_time(WallTime time);
std::string format_micro_time(WallTime time);

// RFC 3339, with any fraction and offset.
std::optional<WallTime> parse_time(std::string_view text);

}  // namespace keelson
