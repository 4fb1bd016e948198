#pragma once

#include <bitset>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.hpp"
#include "keelson/diagnostic.hpp"

namespace keelson::modules {

// When a `schedule` binding is due.
class Crontab {
 public:
  // Five fields, or six with seconds first; "@hourly" and the like; or "@every 90s". "TZ=Zone" may lead.
  static Result<Crontab, std::string> parse(std::string_view text);

  // The first time after `time`; none if it never comes. A time of day that the clocks skip does not come,
  // and one that they repeat comes twice.
  std::optional<WallTime> next_after(WallTime time) const;

 private:
  using Values = std::bitset<60>;

  Values seconds_, minutes_, hours_, days_, months_, weekdays_;
  bool takes_either_day_ = false;  // If both the day of the month and of the week are restricted.
  std::optional<std::chrono::seconds> every_;
  std::string zone_;  // Empty for the local one.
};

}  // namespace keelson::modules
