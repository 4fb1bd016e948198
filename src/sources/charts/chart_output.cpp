#include "sources/charts/chart_output.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "base/text.hpp"
#include "manifest/hooks.hpp"
#include "manifest/kinds.hpp"
#include "manifest/ordering.hpp"
#include "schema/compare/lineage.hpp"
#include "sources/charts/chart_advice.hpp"
#include "sources/charts/chart_copy.hpp"
#include "sources/charts/template_text.hpp"
#include "sources/files.hpp"

namespace keelson::sources {
namespace {

// Output has no trace of the line that made it. The `kind:` lines tell, where they match up with the objects.
void point_at_template(Objects& objects, std::string_view text) {
  std::map<std::string, std::vector<Object*>> by_kind;
  for (Object& object : objects) by_kind[object.key.kind].push_back(&object);
  for (const auto& [kind, same] : by_kind) {
    const std::vector<int> lines = lines_setting(text, "kind", kind, Indent::None);
    const bool match_up =
        lines.size() == same.size() && (lines.size() == 1 || !contains(text, "helm.sh/hook"));
    for (std::size_t i = 0; i < same.size(); ++i) {
      same[i]->where.line = match_up ? lines[i] : lines.size() == 1 ? lines.front() : 0;
    }
  }
}

// Charts carry both tools' annotations, and Helm reads only its own: Argo CD's would run an install's hook
// again.
void prefer_helm_hook(Object& object) {
  if (trim(annotation(object.body, kHelmHook)).empty()) return;
  JsonObject& annotations = make_at(object.body, "metadata.annotations").get_object();
  annotations.stable_erase(kArgoHook);
  annotations.stable_erase("argocd.argoproj.io/hook-delete-policy");
  if (annotations.contains(kHookWeight)) annotations.stable_erase(kSyncWave);
}

void restore_former_hook(Object& object) {
  const std::string events{annotation(object.body, kFormerHook)};
  if (events.empty()) return;
  JsonObject& annotations = make_at(object.body, "metadata.annotations").get_object();
  annotations.stable_erase(kFormerHook);
  // It was Helm 2's crds/ folder.
  object.is_from_crds_folder = object.key == kinds::kCrd;
  if (!object.is_from_crds_folder) annotations[kHelmHook] = events;
}

// Helm installs the first of several in crds/, and skips the rest.
void keep_one_of_each_crd(Manifests& all) {
  std::map<std::string, std::size_t> places;
  Objects kept;
  for (Object& object : all.objects) {
    const std::size_t place = object.key == kinds::kCrd
                                  ? places.try_emplace(object.key.name, kept.size()).first->second
                                  : kept.size();
    if (place == kept.size() || (!object.is_from_crds_folder && !kept[place].is_from_crds_folder)) {
      kept.push_back(std::move(object));
    } else if (schema::is_newer(object.body, kept[place].body)) {
      kept[place] = std::move(object);
    } else if (at(object.body, "spec") != at(kept[place].body, "spec") &&
               !schema::is_newer(kept[place].body, object.body)) {
      all.diagnostics.push_back(
          {.severity = Severity::Warning,
           .code = "duplicate-object",
           .message = format("the chart has {} twice, and neither covers the other", to_string(object.key)),
           .where = object.where,
           .notes = {format("the one in {} is used", kept[place].where.file)}});
    }
  }
  all.objects = std::move(kept);
}

Manifests read_rendered(std::string_view output, const std::string& shown, std::string_view text) {
  Manifests manifests = read_manifests(output, shown, Keep::Values);
  point_at_template(manifests.objects, text);
  std::ranges::for_each(manifests.objects, restore_former_hook);
  std::ranges::for_each(manifests.objects, prefer_helm_hook);
  for (Diagnostic& diagnostic : manifests.diagnostics) {
    diagnostic.where.line = 0;
    diagnostic.notes.emplace_back("this is in what the template renders to");
  }
  return manifests;
}

}  // namespace

Manifests read_chart_output(const ChartContents& chart, const FileTree& rendered) {
  ChartAdvisor advisor{chart, rendered};
  Manifests all;
  for (const auto& [path, output] : rendered) {
    const ChartPart* part = chart.part_of(path);
    const std::string name = part != nullptr ? path.substr(part->path.size() + 1) : "";
    if (part == nullptr || !part->files.contains(name)) {
      append(all, read_rendered(output, path, ""));
      continue;
    }
    const std::string& text = part->files.at(name);
    const std::string shown = format("{}/{}", part->shown_path, name);
    Manifests manifests =
        is_crd_file(name) ? read_manifests(text, shown, Keep::Values) : read_rendered(output, shown, text);
    for (Object& object : manifests.objects) {
      if (is_crd_file(name)) object.is_from_crds_folder = true;
      if (!is_built_in_group(object.key.group) || object.key.kind == "PodSecurityPolicy") {
        object.kind_advice = advisor.advice_for(object, *part, text);
      }
    }
    append(all, std::move(manifests));
  }
  keep_one_of_each_crd(all);
  return all;
}

Objects shipped_crds(const ChartContents& chart) {
  Manifests all;
  for (const ChartPart& part : chart.parts) {
    for (const auto& [name, text] : part.files) {
      if (is_crd_file(name)) append(all, read_manifests(text, name, Keep::Values));
    }
  }
  std::erase_if(all.objects, [](const Object& object) { return object.key != kinds::kCrd; });
  return std::move(all.objects);
}

}  // namespace keelson::sources
