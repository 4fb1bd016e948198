#include "ops/status/deployed.hpp"

#include <algorithm>
#include <utility>

#include "app/record/store.hpp"
#include "base/text.hpp"
#include "manifest/kinds.hpp"
#include "manifest/yaml/yaml.hpp"
#include "ops/apply/rollback_input.hpp"
#include "ops/components.hpp"
#include "ops/preview/masking.hpp"
#include "ops/session.hpp"

namespace keelson::ops {
namespace {

void mask_input(Input& input) {
  const engine::Redactor decrypted = decrypted_in(input.provenance.sources);
  engine::Redactor with_secrets = decrypted;
  for (const Object& object : input.objects) {
    if (object.key == kinds::kSecret) with_secrets.learn(object.body);
  }
  // All sources' values at once, so that the Secrets are read once.
  std::vector<SourceInfo>& sources = input.provenance.sources;
  Json values = JsonArray{};
  for (SourceInfo& source : sources) values.get_array().push_back(std::move(source.details.values));
  mask_values(values, decrypted, input.objects);
  for (std::size_t i = 0; i < sources.size(); ++i) {
    SourceDetails& details = sources[i].details;
    details.values = std::move(values.at(i));
    details.notes = with_secrets(std::move(details.notes));
  }
  for (Object& object : input.objects) {
    Json none;
    mask_object(none, object.body, decrypted);
  }
}

}  // namespace

std::string document_of(const Object& object) {
  const std::string& file = object.where.file;
  // Quoted, a line break in the name cannot end the comment.
  const std::string quoted = to_json(Json(file));
  const std::string comment = format("# Source: {}\n", quoted.size() == file.size() + 2 ? file : quoted);
  return format("---\n{}{}", file.empty() ? "" : comment, to_yaml(object.body));
}

Result<std::vector<DeployedSource>> deployed_sources(Input input, const GetOptions& options) {
  std::vector<SourceInfo>& infos = input.provenance.sources;
  if (const auto known = check_component_names(options.only, infos); !known) return known.error();
  if (!options.show_secrets) mask_input(input);
  // A revision of format 1 does not say what its sources were.
  if (infos.empty()) infos.emplace_back();
  std::vector<DeployedSource> sources;
  sources.reserve(infos.size());
  for (SourceInfo& info : infos) {
    sources.push_back({.name = info.name,
                       .location = info.location,
                       .values = members_at(info.details.values).empty() ? "" : to_yaml(info.details.values),
                       .notes = std::move(info.details.notes)});
  }
  for (const Object& object : input.objects)
    sources[std::min(object.source.index, sources.size() - 1)].manifest += document_of(object);
  std::erase_if(sources, [&](const DeployedSource& source) {
    return !options.only.empty() && !includes(options.only, source.name);
  });
  return sources;
}

Result<Deployed> read_deployed(cluster::Api& api, const ownership::AppId& app, const GetOptions& options) {
  app::Store store{api, app};
  const auto loaded = store.load();
  if (!loaded) return loaded.error();
  if (!*loaded || (*loaded)->latest() == nullptr) return no_such_app(app);
  const app::Record& record = **loaded;
  const app::Revision* revision = options.revision ? record.revision(*options.revision) : record.latest();
  if (revision == nullptr) return no_revision(app, record, options.revision);
  auto input = store.input_of(*revision);
  if (!input) return input.error();
  auto sources = deployed_sources(std::move(*input), options);
  if (!sources) return sources.error();
  return Deployed{revision->number, std::move(*sources)};
}

}  // namespace keelson::ops
