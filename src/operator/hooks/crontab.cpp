#include "operator/hooks/crontab.hpp"

#include <absl/time/civil_time.h>
#include <absl/time/time.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <vector>

#include "base/text.hpp"

namespace keelson::modules {
namespace {

struct CronField {
  std::string_view name;
  int lowest = 0, highest = 0;
  std::string_view words;  // Names for its values, from the lowest up.
};

// Both 0 and 7 are Sunday.
constexpr std::array<CronField, 6> kCronFields{
    {{"second", 0, 59},
     {"minute", 0, 59},
     {"hour", 0, 23},
     {"day of the month", 1, 31},
     {"month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"},
     {"day of the week", 0, 7, "sun mon tue wed thu fri sat"}}};

// 29 February can be eight years away.
constexpr absl::Duration kLongestSearch = absl::Hours(24 * 366 * 9);

std::vector<std::string> cron_words(std::string_view text) {
  std::string spaced{text};
  std::ranges::replace_if(
      spaced, [](unsigned char letter) { return std::isspace(letter) != 0; }, ' ');
  std::vector<std::string> words;
  for (const std::string_view word : split(spaced, ' ')) {
    if (!word.empty()) words.emplace_back(word);
  }
  return words;
}

std::optional<std::string_view> fields_meant_by(std::string_view shorthand) {
  static const std::map<std::string_view, std::string_view> kShorthands{
      {"@yearly", "0 0 1 1 *"}, {"@annually", "0 0 1 1 *"}, {"@monthly", "0 0 1 * *"},
      {"@weekly", "0 0 * * 0"}, {"@daily", "0 0 * * *"},    {"@midnight", "0 0 * * *"},
      {"@hourly", "0 * * * *"}};
  const auto found = kShorthands.find(shorthand);
  return found != kShorthands.end() ? std::optional{found->second} : std::nullopt;
}

Result<long long, std::string> cron_value(std::string_view text, const CronField& field) {
  const auto words = split(field.words, ' ');
  const auto word = std::ranges::find(words, lowercase(text));
  if (word != words.end()) return field.lowest + (word - words.begin());
  const auto number = parse_integer(text);
  if (number && *number >= field.lowest && *number <= field.highest) return *number;
  return format("the {} must be from {} to {}, not \"{}\"", field.name, field.lowest, field.highest, text);
}

bool is_wildcard(std::string_view term) {
  const std::string_view range = term.substr(0, term.find('/'));
  return range == "*" || range == "?";
}

// "*", "5" or "1-5", each perhaps with a step: "5/10" is from 5 on.
Result<std::bitset<60>, std::string> cron_term(std::string_view term, const CronField& field) {
  const std::size_t slash = term.find('/');
  const std::string_view range = term.substr(0, slash);
  const long long step = slash == term.npos ? 1 : parse_integer(term.substr(slash + 1)).value_or(0);
  if (step < 1) return format("the step in \"{}\" must be a number above 0", term);
  // An open range ends on Saturday, or "1/2" would take in Sunday.
  Result<long long, std::string> first = field.lowest, last = field.highest == 7 ? 6 : field.highest;
  if (!is_wildcard(range)) {
    const std::size_t dash = range.find('-');
    first = cron_value(range.substr(0, dash), field);
    if (dash != range.npos) last = cron_value(range.substr(dash + 1), field);
    if (dash == range.npos && slash == term.npos) last = first;
  }
  if (!first) return first.error();
  if (!last) return last.error();
  if (*first > *last) return format("the range \"{}\" runs backwards", range);
  std::bitset<60> values;
  for (long long value = *first; value <= *last; ++value) {
    values[static_cast<std::size_t>(value)] = (value - *first) % step == 0;
  }
  return values;
}

Result<std::bitset<60>, std::string> cron_values(std::string_view list, const CronField& field) {
  std::bitset<60> values;
  for (const std::string_view term : split(list, ',')) {
    const auto more = cron_term(term, field);
    if (!more) return more.error();
    values |= *more;
  }
  return values;
}

std::optional<absl::TimeZone> zone_named(const std::string& name) {
  if (name.empty() || name == "Local") return absl::LocalTimeZone();
  absl::TimeZone zone;
  // The library would open any path, a pipe's too.
  const bool is_path = name.starts_with('/') || contains(name, "..") || contains(name, ":");
  return !is_path && absl::LoadTimeZone(name, &zone) ? std::optional{zone} : std::nullopt;
}

}  // namespace

Result<Crontab, std::string> Crontab::parse(std::string_view text) {
  Crontab crontab;
  std::vector<std::string> words = cron_words(text);
  if (!words.empty() && (words[0].starts_with("TZ=") || words[0].starts_with("CRON_TZ="))) {
    crontab.zone_ = words[0].substr(words[0].find('=') + 1);
    if (crontab.zone_.empty()) crontab.zone_ = "UTC";
    if (!zone_named(crontab.zone_)) return format("the time zone \"{}\" is not known", crontab.zone_);
    words.erase(words.begin());
  }
  if (!words.empty() && words[0] == "@every") {
    const auto interval = words.size() == 2 ? parse_duration(words[1]) : std::nullopt;
    if (!interval) return std::string{"@every needs a duration, such as 90s or 1h30m"};
    crontab.every_ = std::max(std::chrono::floor<std::chrono::seconds>(*interval), 1s);
    return crontab;
  }
  if (words.size() == 1 && words[0].starts_with('@')) {
    const auto fields = fields_meant_by(words[0]);
    if (!fields)
      return format("\"{}\" is not @yearly, @monthly, @weekly, @daily, @hourly or @every", words[0]);
    words = cron_words(*fields);
  }
  if (words.size() == 5) words.insert(words.begin(), "0");
  if (words.size() != kCronFields.size()) {
    return format("it has {}, and needs 5, or 6 with seconds first", count_of(words.size(), "field"));
  }
  const std::array targets{&crontab.seconds_, &crontab.minutes_, &crontab.hours_,
                           &crontab.days_,    &crontab.months_,  &crontab.weekdays_};
  for (std::size_t i = 0; i < words.size(); ++i) {
    const auto values = cron_values(words[i], kCronFields.at(i));
    if (!values) return values.error();
    *targets.at(i) = *values;
  }
  if (crontab.weekdays_[0]) crontab.weekdays_.set(7);
  const auto restricts = [](std::string_view list) {
    return std::ranges::none_of(split(list, ','), is_wildcard);
  };
  crontab.takes_either_day_ = restricts(words[3]) && restricts(words[5]);
  return crontab;
}

std::optional<WallTime> Crontab::next_after(WallTime time) const {
  const WallTime whole = std::chrono::floor<std::chrono::seconds>(time);
  if (every_) return whole + *every_;
  const absl::TimeZone zone = zone_named(zone_).value_or(absl::UTCTimeZone());
  const auto has = [](const Values& values, int value) { return values[static_cast<std::size_t>(value)]; };
  const absl::Time start = absl::FromChrono(whole) + absl::Seconds(1);
  for (absl::Time next = start; next < start + kLongestSearch;) {
    const absl::CivilSecond civil = absl::ToCivilSecond(next, zone);
    const bool is_day = has(days_, civil.day());
    const bool is_weekday = has(weekdays_, static_cast<int>(absl::GetWeekday(civil)) + 1);  // Monday is 0.
    if (!has(months_, civil.month()) || !(takes_either_day_ ? is_day || is_weekday : is_day && is_weekday)) {
      next = std::max(absl::FromCivil(absl::CivilDay{civil} + 1, zone), next + absl::Seconds(1));
    } else if (!has(hours_, civil.hour()) || !has(minutes_, civil.minute())) {
      next += absl::Seconds(60 - civil.second());
    } else if (!has(seconds_, civil.second())) {
      next += absl::Seconds(1);
    } else {
      return absl::ToChronoTime(next);
    }
  }
  return std::nullopt;
}

}  // namespace keelson::modules
