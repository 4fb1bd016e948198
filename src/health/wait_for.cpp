#include "health/wait_for.hpp"

#include <algorithm>
#include <string>

#include "base/text.hpp"
#include "health/json_path.hpp"
#include "health/status.hpp"
#include "manifest/kinds.hpp"

namespace keelson::health {
namespace {

constexpr std::string_view kConditionTest = "condition=";
constexpr std::string_view kJsonPathTest = "jsonpath=";

struct UserTest {
  std::string_view subject;                  // A condition's type, or the path as it was written.
  std::optional<JsonPath> path;              // None for a condition.
  std::optional<std::string_view> expected;  // None when any value will do.
};

std::optional<UserTest> parse_condition_test(std::string_view text) {
  const auto parts = split(text, '=');
  if (parts.empty() || parts.size() > 2 || includes(parts, "")) return std::nullopt;
  return UserTest{.subject = parts[0], .expected = parts.size() == 2 ? parts[1] : "True"};
}

std::optional<UserTest> parse_path_test(std::string_view text) {
  // People copy kubectl's examples with the shell's quotes, which a manifest keeps.
  const std::size_t quote = text.starts_with("'{") ? 1 : 0;
  const auto close = text.find('}');
  if (!text.substr(quote).starts_with('{') || close == std::string_view::npos) return std::nullopt;
  UserTest test{.subject = text.substr(quote + 1, close - quote - 1)};
  test.path = JsonPath::parse(test.subject);
  const auto rest = text.substr(std::min(text.size(), close + 1 + quote));
  if (!test.path || (!rest.empty() && !rest.starts_with('='))) return std::nullopt;
  if (!rest.empty()) test.expected = unquoted(rest.substr(1));
  return test;
}

std::optional<UserTest> parse_test(std::string_view text) {
  if (text.starts_with(kConditionTest)) return parse_condition_test(text.substr(kConditionTest.size()));
  if (text.starts_with(kJsonPathTest)) return parse_path_test(text.substr(kJsonPathTest.size()));
  return std::nullopt;
}

Diagnostic bad_wait_for(std::string_view text, std::string help) {
  return {.code = "bad-wait-for",
          .message = format("cannot read the readiness test \"{}\"", text),
          .help = std::move(help)};
}

// Like kubectl, it ignores case.
Health test_condition(const UserTest& test, const Json& live) {
  for (const Json& entry : items_at(live, "status.conditions")) {
    if (lowercase(text_at(entry, "type")) != lowercase(test.subject)) continue;
    if (is_stale(entry, live)) return not_yet_observed();
    const bool met = lowercase(text_at(entry, "status")) == lowercase(*test.expected);
    return {met ? State::Ready : State::Progressing, describe_condition(entry)};
  }
  return progressing(format("no {} condition yet", test.subject));
}

Health test_path(const UserTest& test, const Json& live) {
  const auto values = test.path->read(live);
  if (values.empty()) return progressing(format("no {} yet", test.subject));
  if (!test.expected) return ready(format("{} is set", test.subject));
  const auto other = std::ranges::find_if(values, [&](const auto& value) { return value != *test.expected; });
  if (other == values.end()) return ready(format("{} is as expected", test.subject));
  if (kinds::kSecret == key_of(live)) return progressing(format("{} has another value", test.subject));
  return progressing(format("{} is {}, not {}", test.subject, *other, *test.expected));
}

}  // namespace

Result<> validate_test(std::string_view test) {
  if (parse_test(test)) return {};
  return bad_wait_for(test, "write condition=TYPE, condition=TYPE=STATUS or jsonpath={.PATH}=VALUE");
}

Result<WaitFor> parse_wait_for(std::string_view text) {
  // A name may hold colons too.
  auto colon = std::min(text.find(format(":{}", kConditionTest)), text.find(format(":{}", kJsonPathTest)));
  if (colon == std::string_view::npos) colon = text.find(':');
  const auto target = split(text.substr(0, colon), '/');
  if (colon == std::string_view::npos || target.empty() || target.size() > 2 || includes(target, "")) {
    return bad_wait_for(text, "write KIND[.GROUP][/NAME]:TEST, as in Database/orders:condition=Ready");
  }
  const auto test = text.substr(colon + 1);
  if (auto valid = validate_test(test); !valid) return valid.error();
  return WaitFor{std::string{target[0]}, std::string{target.size() == 2 ? target[1] : ""}, std::string{test}};
}

std::vector<std::string_view> tests_for(const Json& body, const std::vector<WaitFor>& wait_for) {
  const ObjectKey key = key_of(body);
  std::vector<std::string_view> by_name;
  std::vector<std::string_view> by_kind;
  for (const WaitFor& wish : wait_for) {
    if (!wish.name.empty() && wish.name != key.name) continue;
    const std::string kind = lowercase(wish.kind);
    if (kind != lowercase(key.kind) && kind != lowercase(to_string(key.group_kind()))) continue;
    (wish.name.empty() ? by_kind : by_name).emplace_back(wish.test);
  }
  if (!by_name.empty()) return by_name;
  if (const auto own = trim(annotation(body, kWaitForAnnotation)); !own.empty()) return {own};
  return by_kind;
}

Health run_test(std::string_view test, const Json& live) {
  const auto parsed = parse_test(test);
  if (!parsed) return failed(validate_test(test).error().message);
  if (is_stale(at(live, "status"), live)) return not_yet_observed();
  return parsed->path ? test_path(*parsed, live) : test_condition(*parsed, live);
}

}  // namespace keelson::health
