#include "operator/apps/implied_chart.hpp"

#include "client/state.hpp"
#include "manifest/yaml/yaml.hpp"
#include "sources/charts/chart_copy.hpp"
#include "sources/renderer.hpp"

namespace keelson::modules {

Result<Bundle, Diagnostics> load_implied_chart(const Module& module, const LoadChart& load) {
  const auto copy = os::TemporaryFolder::create("keelson-module");
  if (!copy) return Diagnostics{copy.error()};
  const std::string chart_file =
      to_yaml(JsonObject{{"apiVersion", "v2"}, {"name", module.name}, {"version", "0.2.0"}});
  // Whatever the reader of charts would leave out must be copied too, or its objects would be pruned.
  const sources::ChartContents chart{.parts = {{.name = module.name}}, .has_unread_files = true};
  if (auto copied = sources::copy_chart(module.folder, chart, {{"Chart.yaml", chart_file}}, copy->path());
      !copied) {
    return Diagnostics{copied.error()};
  }

  auto bundle = load(copy->path());
  const auto relocate = [&](std::string& text) {
    text = sources::replace_all(text, copy->path().string(), module.folder.string());
  };
  for (Diagnostic& diagnostic : bundle ? bundle->contents().warnings : bundle.error()) {
    relocate(diagnostic.where.file);
    relocate(diagnostic.message);
    for (std::string& note : diagnostic.notes) relocate(note);
  }
  if (!bundle) return bundle;
  for (Object& object : bundle->contents().objects) relocate(object.where.file);
  for (SourceInfo& source : bundle->contents().provenance.sources) relocate(source.location);
  return bundle;
}

}  // namespace keelson::modules
