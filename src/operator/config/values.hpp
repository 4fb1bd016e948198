#pragma once

#include <map>
#include <set>
#include <string>

#include "operator/config/layout.hpp"
#include "operator/config/patch.hpp"

// Layered values, their schemas, and the ConfigMap. All pure, and no error quotes a value.
namespace keelson::modules {

// What the ConfigMap says.
struct Config {
  std::map<std::string, Json> sections;  // By key.
  Flags flags;
  std::set<std::string> under_maintenance;  // Keys.

  // How often each section was changed by anyone but a hook, whose own change must not interrupt it.
  std::map<std::string, int> edits;

  Json section(const std::string& key) const;
  int edits_of(const std::string& key) const;
};

// Maps merge; anything else is replaced.
void merge_values(Json& into, const Json& over);

// A YAML mapping, or null for a text that holds nothing.
Result<Json> parse_mapping(std::string_view text, const Location& where);

// An OpenAPI schema in the form that a CRD's has, which is what the validator reads. Null stays null.
Json as_structural(const Json& schema);

// What may be configured may also be among the values.
Json extend_schema(Json values_schema, const Json& config_schema);

// `name` is the ConfigMap's, for errors. The layout tells the values of a module named node-maintenance from
// the maintenance of one named node.
Result<Config> parse_config(const Json& data, const std::string& name, const Layout& layout);

// Checks the sections of modules that are not switched off.
Result<> check_config(const Config& config, const Layout& layout, const std::string& name);
Result<> check_section(const Module& module, const Json& section);

// The values files, the ConfigMap, then hooks' patches; the schemas' defaults fill the gaps.
Json values_of(const Module& module, const Config& config, const Patch& patch);

// Until the last hook has run, a required value may be still to come. Only whole values need what
// `x-required-for-helm` names.
enum class Completeness { Partial, Whole };
Result<> check_values(const Module& module, const Json& values, Completeness completeness);

// The shared values.yaml, global hooks' patches, then the ConfigMap.
Flags effective_flags(const Layout& layout, const Config& config, const Patch& global_patch);

}  // namespace keelson::modules
