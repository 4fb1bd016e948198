#include "keelson/describe.hpp"

#include <variant>

#include "base/text.hpp"
#include "report/diagnostics.hpp"
#include "report/printable.hpp"
#include "report/result_line.hpp"

namespace keelson {
namespace {

std::string object_line(std::string_view state, const ObjectKey& object, std::string_view reason) {
  return report::printable_line(format("{}: {}: {}", state, to_string(object), reason)) + "\n";
}

}  // namespace

std::string describe(const Diagnostic& diagnostic) { return report::render(diagnostic); }

std::string describe(const Diagnostics& diagnostics) {
  std::string text;
  for (const Diagnostic& diagnostic : diagnostics) text += describe(diagnostic);
  return text;
}

std::string describe(const Event& event) {
  if (const auto* acted = std::get_if<event::Acted>(&event)) return report::result_line(*acted, {});
  if (const auto* noted = std::get_if<event::Noted>(&event)) return describe(noted->diagnostic);
  if (const auto* waiting = std::get_if<event::Waiting>(&event)) {
    return object_line("waiting", waiting->object, waiting->reason);
  }
  if (const auto* failed = std::get_if<event::Failed>(&event)) {
    return object_line("failed", failed->object, failed->reason);
  }
  return {};
}

std::string describe(const Outcome& outcome) {
  std::string text;
  for (const Failure& failure : outcome.failures) text += report::render(failure);
  return outcome.interrupted ? text + "interrupted\n" : text;
}

}  // namespace keelson
