#include "sources/charts/lookups.hpp"

#include <algorithm>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "manifest/kinds.hpp"
#include "ownership/app_id.hpp"
#include "ownership/fields.hpp"
#include "ownership/local_apply.hpp"
#include "schema/normalise.hpp"
#include "sources/renderer.hpp"

namespace keelson::sources {
namespace {

// What keelson applies gains marks and defaults between the first run and the second.
std::string digest_as_seen(const ObjectKey& key, const Json& seen, const Json* manifest) {
  const bool is_keelsons = manifest != nullptr || !ownership::apps_owning(seen).empty();
  if (is_keelsons && (key == kinds::kSecret || key == kinds::kConfigMap))
    return short_digest(to_canonical_json(at(seen, "data")));
  if (manifest != nullptr) return short_digest(to_canonical_json(*manifest));
  return short_digest(to_canonical_json(ownership::substance_of(seen)) +
                      to_canonical_json(at(seen, "status.loadBalancer")));
}

}  // namespace

bool Question::matches(const ObjectKey& key) const {
  return key.group_kind() == resource.group_kind() && (name.empty() || key.name == name) &&
         (ns.empty() || !resource.namespaced || key.ns == ns);
}

std::optional<Question> question_at(std::string_view path, const Capabilities& capabilities) {
  const auto steps = split(path.substr(1), '/');
  std::size_t next = path.starts_with("/api/") ? 2 : 3;
  if (steps.size() <= next) return std::nullopt;
  const std::string api_version = next == 2 ? std::string{steps[1]} : format("{}/{}", steps[1], steps[2]);
  std::string_view ns;
  if (steps[next] == "namespaces" && steps.size() > next + 2) {
    ns = steps[next + 1];
    next += 2;
  }
  const Resource* resource = capabilities.find(api_version, steps[next]);
  if (resource == nullptr) return std::nullopt;
  return Question{*resource, std::string{ns}, std::string{steps.size() > next + 1 ? steps[next + 1] : ""}};
}

Json Answer::reply() const {
  if (!question.name.empty()) return objects.empty() ? Json() : objects.begin()->second;
  JsonArray items;
  for (const auto& [key, object] : objects) items.push_back(object);
  return JsonObject{{"apiVersion", question.resource.api_version()},
                    {"kind", question.resource.kind + "List"},
                    {"metadata", JsonObject{}},
                    {"items", std::move(items)}};
}

Answer answer_of(const Question& question, const Json& live, Objects brought) {
  Answer answer{.question = question, .brought = brought};
  JsonArray items = items_at(live, "items");
  if (!question.name.empty()) items = live.is_null() ? JsonArray{} : JsonArray(1, live);
  for (Json& item : items) {
    make_at(item, "apiVersion") = question.resource.api_version();
    make_at(item, "kind") = question.resource.kind;
    const ObjectKey key = key_of(item);
    // An app's record changes with every run.
    if (label(item, ownership::kRecordLabel).empty())
      answer.digests[key] = digest_as_seen(key, item, nullptr);
    answer.objects[key] = std::move(item);
  }
  for (Object& object : brought) {
    if (!question.resource.namespaced) object.set_namespace("");
    if (object.key == kinds::kSecret) schema::normalise(object, Json());
    Json& seen = answer.objects[object.key];
    seen = ownership::with_merge_patch(std::move(seen), object.body);
    answer.digests[object.key] = digest_as_seen(object.key, seen, &object.body);
  }
  return answer;
}

std::string without_secrets(std::string text, const Answers& answers, const Objects& own) {
  constexpr std::size_t kShortest = 4;
  const auto mask = [&](const ObjectKey& key, const Json& secret) {
    const auto is_it = [&](const Object& object) {
      return object.key == kinds::kSecret && object.key.name == key.name;
    };
    if (key != kinds::kSecret || std::ranges::any_of(own, is_it)) return;
    for (const auto& entry : members_at(secret, "data")) {
      const std::string encoded = string_at(entry.value()), value = base64_decode(encoded).value_or("");
      if (value.size() >= kShortest)
        text = replace_all(replace_all(std::move(text), encoded, "***"), value, "***");
    }
  };
  for (const auto& [path, answer] : answers) {
    for (const auto& [key, object] : answer.objects) mask(key, object);
  }
  return text;
}

Json digests_of(const Answers& answers) {
  JsonObject all;
  for (const auto& [path, answer] : answers) {
    JsonObject& digests = all[path].emplace_object();
    for (const auto& [key, digest] : answer.digests) digests[to_string(key)] = digest;
  }
  return all;
}

bool is_unchanged(const Answer& now, const Json& digests, const Objects& own) {
  std::size_t still_there = 0;
  for (const auto& [key, digest] : now.digests) {
    const Json& live = now.objects.at(key);
    const std::string_view before = text_at(member(digests, to_string(key)));
    still_there += before.empty() ? 0 : 1;
    const auto manifest = std::ranges::find(own, key, &Object::key);
    const bool is_as_applied = manifest != own.end() && ownership::is_fulfilled_by(manifest->body, live);
    const bool was_made_for_the_app =
        before.empty() && key == kinds::kNamespace && !ownership::apps_owning(live).empty();
    if (before != digest && !is_as_applied && !was_made_for_the_app) return false;
  }
  return still_there == members_at(digests).size();
}

}  // namespace keelson::sources
