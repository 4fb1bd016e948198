#include "schema/instance_path.hpp"

#include "base/text.hpp"

namespace keelson::schema {
namespace {

std::string spell_path(const InstancePath& path, bool exact) {
  std::string text;
  for (const PathStep& step : path) {
    if (step.into == PathStep::Into::Item) {
      text += exact ? format("[{}]", step.index) : "[]";
      continue;
    }
    if (!text.empty()) text += '.';
    text += exact || step.into == PathStep::Into::Field ? step.name : "*";
  }
  return text.empty() ? "." : text;
}

}  // namespace

std::string path_text(const InstancePath& path) { return spell_path(path, true); }
std::string path_pattern(const InstancePath& path) { return spell_path(path, false); }

const Json* follow(const Json& value, const PathStep& step) {
  return step.into == PathStep::Into::Item ? items_at(value).if_contains(step.index)
                                           : members_at(value).if_contains(step.name);
}

const Json* follow(const Json& value, const InstancePath& path) {
  const Json* found = &value;
  for (const PathStep& step : path) {
    found = follow(*found, step);
    if (found == nullptr) break;
  }
  return found;
}

}  // namespace keelson::schema
