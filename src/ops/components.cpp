#include "ops/components.hpp"

#include <ranges>

#include "base/text.hpp"
#include "ownership/unknown_names.hpp"

namespace keelson::ops {
namespace {

const SourceInfo* named(const std::vector<SourceInfo>& sources, const std::string& name) {
  const auto found = std::ranges::find(sources, name, &SourceInfo::name);
  return found != sources.end() ? &*found : nullptr;
}

// Calls `add` with the pattern of each of the source's objects that `pattern` matches.
void narrow(const ObjectPattern& pattern, const Objects& objects, SourceId source,
            const std::function<void(const ObjectKey&, ObjectPattern)>& add) {
  for (const Object& object : objects) {
    if (object.source != source || !pattern.matches(object.key)) continue;
    if (auto exact = ObjectPattern::parse(kubectl_name(object.key))) add(object.key, std::move(*exact));
  }
}

Result<> add_options_of(const Input& input, SourceId id, engine::ApplyPolicy& policy) {
  const SourceInfo& source = input.provenance.sources[id.index];
  for (const std::string& text : source.ignore_fields) {
    const auto field = ownership::parse_ignored_field(text);
    if (!field) return field.error();
    narrow(field->objects, input.objects, id, [&](const ObjectKey&, ObjectPattern exact) {
      policy.ignored_fields.push_back({std::move(exact), field->path});
    });
  }
  for (const std::string& text : source.replace) {
    const auto pattern = ObjectPattern::parse(text);
    if (!pattern) return pattern.error();
    narrow(*pattern, input.objects, id, [&](const ObjectKey&, ObjectPattern exact) {
      policy.permissions.replace.push_back(std::move(exact));
    });
  }
  std::vector<health::WaitFor> tests;
  for (const std::string& text : source.wait_for) {
    const auto wait = health::parse_wait_for(text);
    const auto pattern =
        wait ? ObjectPattern::parse(wait->kind + (wait->name.empty() ? "" : "/" + wait->name)) : wait.error();
    if (!pattern) return pattern.error();
    narrow(*pattern, input.objects, id, [&](const ObjectKey& key, const ObjectPattern&) {
      tests.push_back({wait->kind, key.name, wait->test});
    });
  }
  policy.wait_for.insert(policy.wait_for.begin(), tests.begin(), tests.end());
  return {};
}

}  // namespace

Input select_components(Input whole, const std::vector<std::string>& names) {
  Input part{{}, {.environment = whole.provenance.environment, .only = names}};
  std::map<SourceId, SourceId> renumbered;
  for (std::size_t i = 0; i < whole.provenance.sources.size(); ++i) {
    if (!includes(names, whole.provenance.sources[i].name)) continue;
    renumbered.emplace(SourceId{i}, SourceId{part.provenance.sources.size()});
    part.provenance.sources.push_back(std::move(whole.provenance.sources[i]));
  }
  for (Object& object : whole.objects) {
    if (!renumbered.contains(object.source)) continue;
    object.source = renumbered.at(object.source);
    part.objects.push_back(std::move(object));
  }
  return part;
}

void add_sources(Input& input, Input more) {
  for (Object& object : more.objects) {
    object.source.index += input.provenance.sources.size();
    input.objects.push_back(std::move(object));
  }
  std::ranges::move(more.provenance.sources, std::back_inserter(input.provenance.sources));
}

Result<> check_component_names(const std::vector<std::string>& names, const std::vector<SourceInfo>& known) {
  std::vector<std::string> components;
  for (const SourceInfo& source : known) {
    if (!source.name.empty() && !includes(components, source.name)) components.push_back(source.name);
  }
  for (const std::string& name : names) {
    if (!includes(components, name)) return ownership::no_such_component(name, components);
  }
  return {};
}

Result<> check_can_leave(const app::Record& record, const std::vector<std::string>& names) {
  std::vector<SourceInfo> known = record.latest()->sources;
  for (const auto& [key, entry] : record.inventory) {
    if (named(known, entry.component) == nullptr) known.push_back({.name = entry.component});
  }
  if (auto valid = check_component_names(names, known); !valid) return valid;
  for (const SourceInfo& source : known) {
    const auto needed = std::ranges::find_first_of(source.needs, names);
    if (needed == source.needs.end() || includes(names, source.name)) continue;
    return Diagnostic{.code = "component-needed",
                      .message = format("component {} needs {}", source.name, *needed),
                      .help = format("add --only {}, or first apply it without that `needs`", source.name)};
  }
  return {};
}

std::vector<std::string> changed_components(const std::vector<SourceInfo>& before,
                                            const std::vector<SourceInfo>& after) {
  std::set<std::string> changed;
  const auto matches = match_sources(after, before);
  for (std::size_t i = 0; i < after.size(); ++i) {
    if (!matches[i] || before[matches[i]->index].revision != after[i].revision) changed.insert(after[i].name);
  }
  for (const SourceInfo& source : before) {
    if (named(after, source.name) == nullptr) changed.insert(source.name);
  }
  changed.erase("");
  return {changed.begin(), changed.end()};
}

const app::Revision* earlier_revision_of(const app::Record& record, const std::string& component) {
  const SourceInfo* now = record.latest() != nullptr ? named(record.latest()->sources, component) : nullptr;
  for (const app::Revision& revision : std::views::reverse(record.revisions)) {
    const SourceInfo* then = named(revision.sources, component);
    if (then != nullptr && then->state == SourceState::Deployed &&
        (now == nullptr || then->content != now->content))
      return &revision;
  }
  return nullptr;
}

graph::ComponentNeeds needs_among(const std::vector<SourceInfo>& sources) {
  graph::ComponentNeeds needs;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    for (const std::string& name : sources[i].needs) {
      if (const SourceInfo* needed = named(sources, name))
        needs.push_back({{i}, {static_cast<std::size_t>(needed - sources.data())}, name});
    }
  }
  return needs;
}

Result<> add_source_options(const Input& input, engine::ApplyPolicy& policy) {
  policy.needs = needs_among(input.provenance.sources);
  for (std::size_t i = 0; i < input.provenance.sources.size(); ++i) {
    if (auto added = add_options_of(input, {i}, policy); !added) return added;
  }
  return {};
}

void mask_decrypted(engine::Run& run, const std::vector<SourceInfo>& sources) {
  for (const SourceInfo& source : sources) {
    for (const std::string& value : source.details.decrypted) run.redactor().learn_value(value);
  }
}

void announce_components(const engine::Run& run, const Objects& objects,
                         const std::vector<SourceInfo>& sources) {
  std::map<std::string, std::vector<ObjectKey>> keys;
  for (const Object& object : objects) keys[component_of(object, sources)].push_back(object.key);
  keys.erase("");
  for (auto& [name, members] : keys)
    run.emit(event::Component{name, event::Component::Stage::Started, std::move(members)});
}

std::string component_of(const Object& object, const std::vector<SourceInfo>& sources) {
  return object.source.index < sources.size() ? sources[object.source.index].name : "";
}

}  // namespace keelson::ops
