#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "report/diagnostics.hpp"
#include "report/json_forms.hpp"
#include "report/printable.hpp"
#include "report/table.hpp"
#include "support/captured_console.hpp"

namespace keelson::report {
namespace {

TEST(Printable, KeepsTextAndDisarmsTheRest) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"caf\u00e9 \u65e5\U0001F600\n\tx", "caf\u00e9 \u65e5\U0001F600\n\tx"},
      {"\x1b[1;31mERROR\x1b[0m\r\n", "ERROR\n"},
      {"\x1b[2J\x1b]0;title\x07", R"(\x1b[2J\x1b]0;title\x07)"},
      {"a\rb\x7f", R"(a\x0db\x7f)"},
      {"\xc2\x9b", "\\u009b"},
      {"\u061c\u200f\u202e\u202c\u2066\u2069", R"(\u061c\u200f\u202e\u202c\u2066\u2069)"},
      {"\xff\xc0\x9b", "\uFFFD\uFFFD\uFFFD"},
      {"\xed\xa0\x80", "\uFFFD\uFFFD\uFFFD"},
      {"cut \xe6\x97", "cut \uFFFD\uFFFD"},
  };
  for (const auto& [text, shown] : cases) EXPECT_EQ(printable(text), shown);
}

TEST(Printable, MakesValidJsonOfAnyBytes) {
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    std::string bytes;
    for (int i = 0; i < 24; ++i) bytes += static_cast<char>(random());
    const auto parsed = parse_json(json_line(JsonObject{{"text", bytes}}));
    ASSERT_TRUE(parsed);
    EXPECT_EQ(text_at(*parsed, "text").find_first_of("\x1b\r\b"), std::string_view::npos);
  }
}

TEST(Fit, CutsByColumnsAndNeverInsideACharacter) {
  EXPECT_EQ(fit("abcdef", 6), "abcdef");
  EXPECT_EQ(fit("abcdefg", 6), "abc...");
  EXPECT_EQ(fit("\u65e5\u65e5\u65e5\u65e5", 6), "\u65e5...");
  EXPECT_EQ(fit("abc", 0), "");
}

TEST(Table, AlignsColumnsByWhatIsShown) {
  EXPECT_EQ(render_table({{"NAME", "STATE"}, {"caf\u00e9-shop", "ready\nnow"}, {"db", ""}}),
            "NAME        STATE\n"
            "caf\u00e9-shop   ready now\n"
            "db\n");
}

TEST(Render, ReadsLikeACompilersError) {
  Failure failure{.diagnostic = {.code = "crash-loop",
                                 .message = "Deployment shop/web keeps crashing",
                                 .where = {"web.yaml", 12},
                                 .notes = {"last log lines:\nerror: no database\n"},
                                 .help = "mend the image"}};
  for (const char* name : {"a", "b", "c", "d", "e"}) failure.blocked.push_back({"", "Pod", "shop", name});
  EXPECT_EQ(render(failure),
            "error[crash-loop]: Deployment shop/web keeps crashing\n"
            "  --> web.yaml:12\n"
            "  note: last log lines:\n"
            "        error: no database\n"
            "  blocked: Pod shop/a, Pod shop/b, Pod shop/c and 2 more\n"
            "  help: mend the image\n");
  EXPECT_THAT(render(failure, {}, Verbosity::Verbose), testing::HasSubstr("Pod shop/e"));
}

TEST(Render, WrapsAtSpacesOnATerminalButNotWithinACommand) {
  const Diagnostic error{.code = "c",
                         .message = "one two three four five",
                         .notes = {"log:\n  indented"},
                         .help = "run `kubectl logs -n shop web` now"};
  EXPECT_EQ(render(error, {.columns = 24}),
            "error[c]: one two three\n"
            "    four five\n"
            "  note: log:\n"
            "          indented\n"
            "  help: run\n"
            "        `kubectl logs -n shop web`\n"
            "        now\n");
}

TEST(Print, FoldsWarningsOfOneCodeButNeverErrors) {
  const auto lines_for = [](Severity severity, Verbosity verbosity) {
    test::CapturedConsole captured;
    print(Diagnostics(10, {severity, "old", "it is old"}), {.verbosity = verbosity}, captured.console);
    return std::ranges::count(captured.err, '\n');
  };
  EXPECT_EQ(lines_for(Severity::Warning, Verbosity::Normal), 4);
  EXPECT_EQ(lines_for(Severity::Warning, Verbosity::Verbose), 10);
  EXPECT_EQ(lines_for(Severity::Warning, Verbosity::Quiet), 0);
  EXPECT_EQ(lines_for(Severity::Error, Verbosity::Quiet), 10);
}

}  // namespace
}  // namespace keelson::report
