#include "operator/config/values.hpp"

#include "base/text.hpp"
#include "manifest/yaml/yaml.hpp"
#include "schema/coerce.hpp"
#include "schema/validate.hpp"

namespace keelson::modules {
namespace {

// Beyond this many, a schema that refers to itself allows anything.
constexpr int kDeepestReference = 6;

constexpr std::string_view kMaintenance = "NoResourceReconciliation";

const Json& referred_to(const Json& root, std::string_view reference) {
  const Json* node = &root;
  for (const std::string_view step : split(reference, '/')) {
    if (step != "#") node = &member(*node, step);
  }
  return *node;
}

Json structural_node(Json node, const Json& root, int references) {
  if (!node.is_object()) return node;
  if (const std::string reference = string_at(node, "$ref"); !reference.empty()) {
    const Json& target = referred_to(root, reference);
    Json resolved = references < kDeepestReference && target.is_object() ? target : JsonObject{};
    erase_at(node, "$ref");
    merge_values(resolved, node);
    return structural_node(std::move(resolved), root, references + 1);
  }
  const auto convert = [&](Json& child) { child = structural_node(child, root, references); };
  JsonObject& keywords = node.get_object();
  keywords.erase("definitions");
  for (auto& entry : keywords) {
    const std::string_view name = entry.key();
    Json& value = entry.value();
    if (name == "items" || name == "additionalProperties" || name == "not") convert(value);
    if (name == "properties" && value.is_object()) {
      for (auto& property : value.get_object()) convert(property.value());
    }
    if ((name == "allOf" || name == "anyOf" || name == "oneOf") && value.is_array()) {
      for (Json& branch : value.get_array()) convert(branch);
    }
  }
  const bool is_open = bool_at(node, "additionalProperties") == true;
  if (is_open) keywords.erase("additionalProperties");
  const bool has_shape =
      keywords.contains("properties") || keywords.contains("items") || text_at(node, "type") == "object";
  if (is_open || !has_shape || keywords.contains("patternProperties") || keywords.contains("allOf")) {
    keywords["x-kubernetes-preserve-unknown-fields"] = true;
  }
  return node;
}

std::string place_of(const Module& module, const schema::InstancePath& path) {
  return path.empty() ? module.key : format("{}.{}", module.key, schema::path_text(path));
}

Result<> complain(const Module& module, const schema::Validation& found, std::string_view schema_file) {
  std::vector<std::string> problems;
  problems.reserve(found.unknown.size() + found.violations.size());
  for (const auto& path : found.unknown) problems.push_back(place_of(module, path) + " is not in the schema");
  for (const auto& violation : found.violations) {
    problems.push_back(format("{} {}", place_of(module, violation.path), violation.problem));
  }
  if (problems.empty()) return {};
  return Diagnostic{
      .code = "bad-values", .message = some_of(problems), .where = {module.folder / "openapi" / schema_file}};
}

void require_for_helm(Json& schema) {
  if (!schema.is_object()) return;
  std::vector<std::string> required = strings_at(schema, "required");
  const Json& more = at(schema, "x-required-for-helm");
  for (const std::string& name : more.is_string() ? std::vector{string_at(more)} : strings_at(more)) {
    if (!includes(required, name)) required.push_back(name);
  }
  if (!required.empty()) make_at(schema, "required") = to_array(required);
  if (members_at(schema, "properties").empty()) return;
  for (auto& property : make_at(schema, "properties").get_object()) require_for_helm(property.value());
}

// "certManagerMaintenance" gives "certManager".
std::optional<std::string> key_under_maintenance(const std::string& name, const Layout& layout) {
  constexpr std::string_view kSuffix = "Maintenance";
  if (!name.ends_with(kSuffix) || std::ranges::count(layout.modules, name, &Module::key) > 0)
    return std::nullopt;
  return name.substr(0, name.size() - kSuffix.size());
}

Diagnostic bad_config(const std::string& name, std::string_view why) {
  return {.code = "bad-config-map", .message = format("ConfigMap {} cannot be used: {}", name, why)};
}

}  // namespace

Json Config::section(const std::string& key) const {
  const auto found = sections.find(key);
  return found != sections.end() ? found->second : JsonObject{};
}

int Config::edits_of(const std::string& key) const {
  const auto found = edits.find(key);
  return found != edits.end() ? found->second : 0;
}

void merge_values(Json& into, const Json& over) {
  if (!into.is_object() || !over.is_object()) {
    into = over;
    return;
  }
  for (const auto& entry : over.get_object()) merge_values(into.get_object()[entry.key()], entry.value());
}

Result<Json> parse_mapping(std::string_view text, const Location& where) {
  auto parsed = parse_yaml(text, where.file);
  if (parsed && (parsed->is_object() || parsed->is_null())) return parsed;
  // The parser's own words may quote the text.
  return Diagnostic{.code = "bad-values",
                    .message = parsed ? "the values are not a mapping" : "the values are not valid YAML",
                    .where = {where.file, parsed ? 0 : parsed.error().where.line}};
}

Json as_structural(const Json& schema) { return structural_node(schema, schema, 0); }

Json extend_schema(Json values_schema, const Json& config_schema) {
  if (values_schema.is_null()) return values_schema;
  for (const auto& property : members_at(config_schema, "properties")) {
    Json& properties = make_at(values_schema, "properties");
    (properties.is_object() ? properties.get_object() : properties.emplace_object())
        .emplace(property.key(), property.value());
  }
  return values_schema;
}

Result<Config> parse_config(const Json& data, const std::string& name, const Layout& layout) {
  Config config;
  for (const auto& entry : members_at(data)) {
    const std::string key{entry.key()};
    const std::string_view text = text_at(entry.value());
    if (const auto flagged = key_of_flag(key)) {
      if (trim(text) != "true" && trim(text) != "false") {
        return bad_config(name, format(R"({} must be "true" or "false")", key));
      }
      config.flags[*flagged] = trim(text) == "true";
      continue;
    }
    if (const auto maintained = key_under_maintenance(key, layout)) {
      if (trim(text).empty()) continue;
      if (trim(text) != kMaintenance && trim(text) != lowercase(kMaintenance)) {
        return bad_config(name, format(R"({} must be "{}" or empty)", key, kMaintenance));
      }
      config.under_maintenance.insert(*maintained);
      continue;
    }
    auto section = parse_mapping(text, {});
    if (!section) {
      const int line = section.error().where.line;
      return bad_config(name, format("in {}{}, {}", key, line > 0 ? format(", line {}", line) : "",
                                     section.error().message));
    }
    if (section->is_object()) config.sections[key] = std::move(*section);
  }
  return config;
}

Result<> check_section(const Module& module, const Json& section) {
  if (module.config_schema.is_null()) return {};
  // The values files may supply what is required, and may hold more than can be configured.
  Json layered = module.defaults;
  merge_values(layered, section);
  const schema::Validator validator{module.config_schema};
  schema::Validation found = validator.validate(std::move(layered));
  found.unknown = validator.validate(section).unknown;
  return complain(module, found, "config-values.yaml");
}

Result<> check_config(const Config& config, const Layout& layout, const std::string& name) {
  const Flags flags = effective_flags(layout, config, {});
  std::vector<const Module*> judged;
  if (config.sections.contains(layout.global.key)) judged.push_back(&layout.global);
  for (const Module& module : layout.modules) {
    const bool is_mentioned = config.sections.contains(module.key) || config.flags.contains(module.key);
    if (is_mentioned && flags.contains(module.key) && flags.at(module.key)) judged.push_back(&module);
  }
  for (const Module* module : judged) {
    const auto checked = check_section(*module, config.section(module->key));
    if (checked) continue;
    Diagnostic error = bad_config(name, checked.error().message);
    error.where = checked.error().where;
    return error;
  }
  return {};
}

Json values_of(const Module& module, const Config& config, const Patch& patch) {
  Json values = module.defaults;
  merge_values(values, config.section(module.key));
  const auto fill_gaps = [&] {
    schema::fill_defaults(values, module.config_schema);
    schema::fill_defaults(values, module.values_schema);
  };
  // Before, as a patch may build on a default; and after, as it may add something that has defaults.
  fill_gaps();
  apply_patch(values, module.key, patch);
  fill_gaps();
  return values;
}

Result<> check_values(const Module& module, const Json& values, Completeness completeness) {
  if (module.values_schema.is_null()) return {};
  Json wanted = module.values_schema;
  if (completeness == Completeness::Whole && module.content != Content::None) require_for_helm(wanted);
  schema::Validation found = schema::Validator{std::move(wanted)}.validate(values);
  if (completeness == Completeness::Partial) {
    std::erase_if(found.violations, [&](const schema::Violation& violation) {
      return schema::follow(found.stored, violation.path) == nullptr;
    });
  }
  return complain(module, found, "values.yaml");
}

Flags effective_flags(const Layout& layout, const Config& config, const Patch& global_patch) {
  Flags flags = layout.flags;
  apply_patch(flags, global_patch);
  for (const auto& [key, is_on] : config.flags) flags[key] = is_on;
  return flags;
}

}  // namespace keelson::modules
