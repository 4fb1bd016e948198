#include "operator/hooks/crontab.hpp"

#include <gmock/gmock.h>

#include "base/text.hpp"

namespace keelson::modules {
namespace {

// The first two times after `from`.
std::string next_times(std::string_view text, std::string_view from) {
  const Crontab crontab = Crontab::parse(text).value();
  const auto first = crontab.next_after(parse_time(from).value());
  return first ? format("{} {}", format_time(*first), format_time(crontab.next_after(*first).value()))
               : "never";
}

TEST(Crontabs, ComeDueAtTheTimesThatTheirFieldsName) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"* * * * *", "2030-01-01T10:21:00Z 2030-01-01T10:22:00Z"},
      {"*/20 * * * * *", "2030-01-01T10:20:40Z 2030-01-01T10:21:00Z"},
      {"30 20 10 * * ?", "2030-01-02T10:20:30Z 2030-01-03T10:20:30Z"},
      {"5/30  *\t* * *", "2030-01-01T10:35:00Z 2030-01-01T11:05:00Z"},
      {"0 8-16/4,23 * * *", "2030-01-01T12:00:00Z 2030-01-01T16:00:00Z"},
      {"0 0 * Feb-MAR sat,SUN", "2030-02-02T00:00:00Z 2030-02-03T00:00:00Z"},
      {"0 0 * * 7", "2030-01-06T00:00:00Z 2030-01-13T00:00:00Z"},
      {"0 0 * * 5/2", "2030-01-04T00:00:00Z 2030-01-11T00:00:00Z"},
      {"0 0 31 * *", "2030-01-31T00:00:00Z 2030-03-31T00:00:00Z"},
      {"0 3 29 2 *", "2032-02-29T03:00:00Z 2036-02-29T03:00:00Z"},
      {"0 0 30 2 *", "never"},
      // Either day will do, unless one of the two has a star.
      {"0 0 3 * mon", "2030-01-03T00:00:00Z 2030-01-07T00:00:00Z"},
      {"0 0 */2 * mon", "2030-01-07T00:00:00Z 2030-01-21T00:00:00Z"},
      {"@hourly", "2030-01-01T11:00:00Z 2030-01-01T12:00:00Z"},
      {"@weekly", "2030-01-06T00:00:00Z 2030-01-13T00:00:00Z"},
      {"@yearly", "2031-01-01T00:00:00Z 2032-01-01T00:00:00Z"},
      {"@every 1m30s", "2030-01-01T10:22:00Z 2030-01-01T10:23:30Z"},
      {"@every 10ms", "2030-01-01T10:20:31Z 2030-01-01T10:20:32Z"}};
  for (const auto& [text, times] : cases) {
    EXPECT_EQ(next_times("TZ=UTC " + text, "2030-01-01T10:20:30.5Z"), times) << text;
  }
}

TEST(Crontabs, FollowTheClocksOfTheirZone) {
  EXPECT_EQ(next_times("TZ=Asia/Kolkata @daily", "2030-01-01T00:00:00Z"),
            "2030-01-01T18:30:00Z 2030-01-02T18:30:00Z");
  EXPECT_EQ(next_times("TZ=Europe/Berlin 30 2 * * *", "2030-03-30T00:00:00Z"),
            "2030-03-30T01:30:00Z 2030-04-01T00:30:00Z");
  EXPECT_EQ(next_times("TZ=Europe/Berlin 30 2 * * *", "2030-10-27T00:00:00Z"),
            "2030-10-27T00:30:00Z 2030-10-27T01:30:00Z");
}

TEST(Crontabs, SayWhatIsWrongWithThem) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "it has 0 fields"},
      {"* * * *", "it has 4 fields"},
      {"60 * * * *", "the minute must be from 0 to 59, not \"60\""},
      {"* * 0 * *", "the day of the month must be"},
      {"* * * smarch *", "the month must be"},
      {"1,,2 * * * *", "the minute must be"},
      {"*/0 * * * *", "the step in \"*/0\""},
      {"5-1 * * * *", "runs backwards"},
      {"@often", "is not @yearly"},
      {"@every day", "needs a duration"},
      {"TZ=Mars/Olympus * * * * *", "\"Mars/Olympus\" is not known"},
      {"TZ=/etc/localtime * * * * *", "is not known"}};
  for (const auto& [text, error] : cases)
    EXPECT_THAT(Crontab::parse(text).error(), testing::HasSubstr(error));
}

}  // namespace
}  // namespace keelson::modules
