#include "sources/charts/input_digest.hpp"

#include <algorithm>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "manifest/kinds.hpp"

namespace keelson::sources {
namespace {

// Values count as templates, since `tpl` may run them.
class TemplateTexts {
 public:
  explicit TemplateTexts(const RenderingInput& input) : texts_{input.values} {
    for (const ChartPart& part : input.chart.parts) {
      for (const auto& [name, text] : part.files) {
        if (!is_crd_file(name)) texts_.emplace_back(text);
      }
    }
  }

  // Whether `word` stands anywhere, other than before one of `unless`.
  bool mention(std::string_view word, std::initializer_list<std::string_view> unless = {}) const {
    return std::ranges::any_of(texts_, [&](std::string_view text) {
      for (auto start = text.find(word); start != text.npos; start = text.find(word, start + 1)) {
        const std::string_view rest = text.substr(start + word.size());
        if (std::ranges::none_of(unless, [&](std::string_view next) { return rest.starts_with(next); }))
          return true;
      }
      return false;
    });
  }

 private:
  std::vector<std::string_view> texts_;
};

// A chart that only asks whether an API is there is not changed by a group that it never names.
JsonArray apis_asked_for(const TemplateTexts& texts, const Capabilities& capabilities, bool sees_all) {
  JsonArray apis;
  if (!sees_all && !texts.mention("APIVersions")) return apis;
  sees_all = sees_all || texts.mention(".APIVersions", {".Has"});
  for (const auto& [group, names] : capabilities.by_group()) {
    if (!sees_all && !is_built_in_group(group) && !texts.mention(group)) continue;
    // The kinds of an aggregated API show only once it runs.
    std::vector<std::string> named = names;
    std::erase_if(named, [&](const std::string& name) {
      const auto steps = split(name, '/');
      return !sees_all && !is_built_in_group(group) && steps.size() == 3 && !texts.mention(steps.back());
    });
    apis.emplace_back(to_array(named));
  }
  return apis;
}

}  // namespace

std::string input_digest(const RenderingInput& input) {
  const TemplateTexts texts{input};
  if (input.chart.has_unread_files && texts.mention(".Files")) return {};
  JsonObject files;
  for (const ChartPart& part : input.chart.parts) {
    for (const auto& [name, text] : part.files) files[format("{}/{}", part.path, name)] = short_digest(text);
  }
  // Bitnami's library, which many charts use, searches that string only for Helm's version.
  const bool sees_all = texts.mention(".Capabilities", {".", " | toString )"});
  return short_digest(to_canonical_json(
      JsonObject{{"files", std::move(files)},
                 {"values", input.values_digest.empty() ? short_digest(input.values) : input.values_digest},
                 {"release", input.release},
                 {"namespace", input.ns},
                 {"skipCrds", input.skip_crds},
                 {"kubeVersion", sees_all || texts.mention("KubeVersion") ? input.kube_version : ""},
                 {"apis", apis_asked_for(texts, input.capabilities, sees_all)}}));
}

}  // namespace keelson::sources
