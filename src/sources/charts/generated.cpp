#include "sources/charts/generated.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "manifest/kinds.hpp"
#include "schema/normalise.hpp"
#include "schema/prepare.hpp"

namespace keelson::sources {
namespace {

void find_differences(const Json& one, const Json& other, GeneratedPath& path,
                      std::vector<GeneratedPath>& found) {
  if (one == other) return;
  const auto descend = [&](Json step, const Json& mine, const Json& theirs) {
    path.push_back(std::move(step));
    find_differences(mine, theirs, path, found);
    path.pop_back();
  };
  if (one.is_object() && other.is_object()) {
    for (const auto& entry : one.get_object())
      descend(Json(entry.key()), entry.value(), member(other, entry.key()));
  } else if (one.is_array() && items_at(one).size() == items_at(other).size()) {
    for (std::size_t i = 0; i < items_at(one).size(); ++i) descend(Json(i), one.at(i), other.at(i));
  } else {
    found.push_back(path);
  }
}

// An item that has a name may have moved.
const Json* counterpart(const Json& item, std::size_t index, const Json& earlier_list) {
  const JsonArray& items = items_at(earlier_list);
  if (text_at(item, "name").empty()) return index < items.size() ? &items[index] : nullptr;
  const auto* namesake = std::ranges::find(items, text_at(item, "name"),
                                           [](const Json& other) { return text_at(other, "name"); });
  return namesake != items.end() ? namesake : nullptr;
}

// False if either lacks the field.
bool copy_field(Json& value, const Json& earlier, const GeneratedPath& path) {
  Json* mine = &value;
  const Json* theirs = &earlier;
  for (const Json& step : path) {
    if (step.is_string()) {
      mine = mine->is_object() ? mine->get_object().if_contains(step.get_string()) : nullptr;
      theirs = &member(*theirs, step.get_string());
    } else {
      const auto index = step.to_number<std::size_t>();
      mine = mine->is_array() ? mine->get_array().if_contains(index) : nullptr;
      theirs = mine != nullptr ? counterpart(*mine, index, *theirs) : nullptr;
    }
    if (mine == nullptr || theirs == nullptr || theirs->is_null()) return false;
  }
  *mine = *theirs;
  return true;
}

std::string name_of_field(const GeneratedPath& path) {
  std::string name;
  for (const Json& step : path)
    name += step.is_string() ? format("{}{}", name.empty() ? "" : ".", text_at(step))
                             : format("[{}]", to_json(step));
  return name;
}

}  // namespace

bool may_generate(const ChartContents& chart, std::string_view values) {
  constexpr std::array<std::string_view, 17> kFunctions{
      "randAlpha", "randAscii",  "randNumeric",   "randBytes", "randInt",       "uuidv4",
      "shuffle",   "genCA",      "genSelfSigned", "genSigned", "genPrivateKey", "htpasswd",
      "bcrypt",    "encryptAES", " now ",         "(now",      "{now"};
  return std::ranges::any_of(
      kFunctions, [&](std::string_view name) { return chart.mentions(name) || contains(values, name); });
}

void settle(Objects& objects, const Catalog& served, const std::string& ns) {
  for (Object& object : objects) {
    schema::settle_namespace(object, served, ns);
    // What is wrong with one is reported when the bundle is prepared.
    if (Object secret = object.key == kinds::kSecret ? object : Object{};
        secret.key == kinds::kSecret && schema::normalise(secret, Json()).empty())
      object = std::move(secret);
  }
}

GeneratedFields generated_fields(const Objects& first, const Objects& second) {
  std::multimap<ObjectKey, const Json*> others;
  for (const Object& object : second) others.emplace(object.key, &object.body);
  GeneratedFields fields;
  for (const Object& object : first) {
    // Hooks for different moments may share a name.
    const auto other = others.lower_bound(object.key);
    if (other == others.end() || other->first != object.key) continue;
    GeneratedPath path;
    if (object.body != *other->second)
      find_differences(object.body, *other->second, path, fields[object.key]);
    others.erase(other);
  }
  return fields;
}

std::vector<std::string> keep_generated(Object& object, const std::vector<GeneratedPath>& fields,
                                        const Json& earlier) {
  std::vector<std::string> kept;
  for (const GeneratedPath& path : fields) {
    if (copy_field(object.body, earlier, path)) kept.push_back(name_of_field(path));
  }
  return kept;
}

std::vector<std::string> replaced_keys(const Object& secret, const std::vector<GeneratedPath>& fields,
                                       const Json& live) {
  std::vector<std::string> keys;
  for (const GeneratedPath& path : fields) {
    if (path.size() != 2 || text_at(path[0]) != "data") continue;
    const std::string key = string_at(path[1]);
    const Json& value = member(at(live, "data"), key);
    if (!text_at(value).empty() && value != member(at(secret.body, "data"), key)) keys.push_back(key);
  }
  return keys;
}

}  // namespace keelson::sources
