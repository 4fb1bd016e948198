#include "sources/charts/generated_guard.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "cluster/get_many.hpp"
#include "manifest/hooks.hpp"
#include "manifest/kinds.hpp"
#include "manifest/lifecycle.hpp"

namespace keelson::sources {
namespace {

bool is_rewritten_by_upgrades(const Object& object) {
  const auto hook = hook_of(object);
  return object.key == kinds::kSecret && handling_of(object.body) == Handling::Apply &&
         (!hook || hook->runs(Operation::Upgrade));
}

std::map<ObjectKey, Json> read_live(cluster::Api& api, const Catalog& served,
                                    const std::vector<ObjectKey>& keys, Diagnostics& problems) {
  std::vector<cluster::Lookup> lookups;
  lookups.reserve(keys.size());
  for (const ObjectKey& key : keys)
    lookups.push_back({served.find(key.group_kind()), key, cluster::Detail::Whole});
  auto found = cluster::get_many(api, lookups);
  std::map<ObjectKey, Json> live;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (found[i].error) problems.push_back(cluster::explain(*found[i].error, "read " + to_string(keys[i])));
    if (found[i].is_present()) live[keys[i]] = std::move(found[i].object);
  }
  return live;
}

}  // namespace

void GeneratedGuard::protect(Manifests& part) const {
  Objects first = part.objects;
  settle(first, served, ns);
  std::vector<ObjectKey> keys;
  for (const Object& object : first) {
    const bool is_recorded = std::ranges::find(recorded, object.key, &Object::key) != recorded.end();
    if (!object.key.name.empty() && (keeps ? !is_recorded : is_rewritten_by_upgrades(object)))
      keys.push_back(object.key);
  }
  // A mere warning is not worth failing for.
  Diagnostics ignored;
  std::map<ObjectKey, Json> earlier = read_live(api, served, keys, keeps ? part.diagnostics : ignored);
  for (const Object& object : recorded) {
    if (keeps) earlier.emplace(object.key, object.body);
  }
  if (earlier.empty()) return;
  Objects second = render_again();
  settle(second, served, ns);
  const GeneratedFields generated = generated_fields(first, second);
  std::vector<std::string> kept;
  for (std::size_t i = 0; i < first.size(); ++i) {
    Object& object = first[i];
    if (!generated.contains(object.key) || !earlier.contains(object.key)) continue;
    const std::string name = to_string(object.key);
    if (keeps) {
      for (const std::string& field :
           keep_generated(object, generated.at(object.key), earlier.at(object.key)))
        kept.push_back(format("{} of {}", field, name));
      part.objects[i] = std::move(object);
    } else if (const auto replaced = replaced_keys(object, generated.at(object.key), earlier.at(object.key));
               !replaced.empty()) {
      part.diagnostics.push_back(
          {.severity = Severity::Warning,
           .code = "generated-value",
           .message = format("the chart would replace {} of {} with a newly generated value",
                             join(replaced, ", "), name),
           .where = object.where,
           .help = "to keep what is there, pass --keep-generated, or set `keepGenerated` in a stack"});
    }
  }
  if (kept.empty()) return;
  constexpr std::size_t kNamed = 10;
  part.diagnostics.push_back(
      {.severity = Severity::Note,
       .code = "generated-value",
       .message = format("keeping the earlier value of {}", count_of(kept.size(), "generated field")),
       .notes = {some_of(kept, kNamed)}});
}

}  // namespace keelson::sources
