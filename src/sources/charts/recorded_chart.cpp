#include "sources/charts/recorded_chart.hpp"

#include <set>
#include <tuple>

#include "manifest/hooks.hpp"
#include "manifest/namespaces.hpp"

namespace keelson::sources {

RecordedChart recorded_chart(const Input& revision, SourceId source) {
  RecordedChart chart{revision.provenance.sources.at(source.index)};
  for (const Object& object : revision.objects) {
    const bool is_from_create_namespace =
        object.where.file == chart.info.location && object.body == bare_namespace(object.key.name);
    if (object.source == source && !is_from_create_namespace) chart.objects.push_back(object);
  }
  return chart;
}

Json json_of(const RenderingBasis& basis) {
  return JsonObject{{"givenValues", basis.given_values},
                    {"allValues", basis.all_values},
                    {"lookups", basis.lookups},
                    {"objects", basis.objects}};
}

std::optional<RenderingBasis> basis_of(const RecordedChart& chart) {
  const Json& stored = chart.info.details.rendering;
  const std::size_t objects = count_distinct(chart.objects);
  if (integer_at(stored, "objects") != static_cast<std::int64_t>(objects)) return std::nullopt;
  return RenderingBasis{string_at(stored, "givenValues"), string_at(stored, "allValues"),
                        at(stored, "lookups"), objects};
}

std::size_t count_distinct(const Objects& objects) {
  std::set<std::tuple<ObjectKey, std::string_view, std::size_t>> distinct;
  for (const Object& object : objects) {
    if (!is_never_run(object))
      distinct.emplace(object.key, annotation(object.body, kHelmHook),
                       object.key.name.empty() ? distinct.size() : 0);
  }
  return distinct.size();
}

}  // namespace keelson::sources
