#include "operator/hooks/hook.hpp"

#include <algorithm>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "cluster/field_selector.hpp"
#include "manifest/selector.hpp"
#include "manifest/yaml/yaml.hpp"
#include "schema/validate.hpp"

namespace keelson::modules {
namespace {

constexpr std::string_view kBindingsSchema = R"(
type: object
properties:
  settings:
    type: object
    properties:
      executionMinInterval: &text {type: string}
      executionBurst: {type: integer, minimum: 0}
  schedule:
    type: array
    items:
      type: object
      required: [crontab]
      properties:
        <<: &common
          name: *text
          queue: *text
          group: *text
          allowFailure: &flag {type: boolean}
          includeSnapshotsFrom: &texts {type: array, items: *text}
        crontab: *text
  kubernetes:
    type: array
    items:
      type: object
      required: [kind]
      properties:
        <<: *common
        apiVersion: *text
        kind: &word {type: string, minLength: 1}
        nameSelector: &names
          type: object
          required: [matchNames]
          properties:
            matchNames: *texts
        labelSelector: &labels
          type: object
          properties:
            matchLabels: {type: object, additionalProperties: *text}
            matchExpressions:
              type: array
              items:
                type: object
                required: [key, operator]
                properties:
                  key: *word
                  operator: {type: string, enum: [In, NotIn, Exists, DoesNotExist]}
                  values: *texts
        fieldSelector:
          type: object
          required: [matchExpressions]
          properties:
            matchExpressions:
              type: array
              items:
                type: object
                required: [field, operator, value]
                properties:
                  field: *word
                  operator: {type: string, enum: [Equals, "=", "==", NotEquals, "!="]}
                  value: *text
        namespace:
          type: object
          properties: {nameSelector: *names, labelSelector: *labels}
        jqFilter: *text
        executeHookOnEvent: &events {type: array, items: {type: string, enum: [Added, Modified, Deleted]}}
        watchEvent: *events
        executeHookOnSynchronization: *flag
        waitForSynchronization: *flag
        keepFullObjectsInMemory: *flag
        resynchronizationPeriod: *text
)";

// What is wrong, starting with its place: "schedule[0].crontab is ...".
template <class T = void>
using Parsed = Result<T, std::string>;

std::vector<std::string> lifecycle_bindings_of(const Module& module) {
  if (module.name.empty()) return {"onStartup", "beforeAll", "afterAll"};
  return {"onStartup", "beforeHelm", "afterHelm", "beforeDeleteHelm", "afterDeleteHelm"};
}

Parsed<> check_shape(const Json& config) {
  const auto found = schema::Validator{parse_yaml(kBindingsSchema).value()}.validate(config);
  std::vector<std::string> problems;
  problems.reserve(found.unknown.size() + found.violations.size());
  for (const auto& path : found.unknown) problems.push_back(schema::path_text(path) + " is not a known key");
  for (const auto& violation : found.violations) {
    problems.push_back(format("{} {}", schema::path_text(violation.path), violation.problem));
  }
  return problems.empty() ? Parsed<>{} : some_of(problems);
}

std::string text_or(const Json& written, std::string_view key, std::string_view fallback) {
  return std::string{text_at(written, key).empty() ? fallback : text_at(written, key)};
}

// The `index`th binding in the list `type` of `config`.
Parsed<> read_common(Binding& binding, const Json& config, std::string_view type, std::size_t index) {
  const Json& written = items_at(config, type)[index];
  binding.name = text_or(written, "name", type);
  binding.place = format("{}[{}]", type, index);
  binding.queue = text_or(written, "queue", kMainQueue);
  binding.group = string_at(written, "group");
  binding.allow_failure = bool_at(written, "allowFailure") == true;

  const std::vector<std::string> included = strings_at(written, "includeSnapshotsFrom");
  std::vector<std::string> names;
  for (const Json& watch : items_at(config, "kubernetes")) {
    const std::string name = text_or(watch, "name", "kubernetes");
    const bool is_in_group = !binding.group.empty() && text_at(watch, "group") == binding.group;
    if (is_in_group || includes(included, name)) binding.snapshots.push_back(names.size());
    names.push_back(name);
  }
  for (const std::string& name : included) {
    if (std::ranges::count(names, name) == 1) continue;
    return format("{}.includeSnapshotsFrom has \"{}\", which is the name of {} `kubernetes` binding",
                  binding.place, name, includes(names, name) ? "more than one" : "no");
  }
  return {};
}

Parsed<Selector> read_label_selector(const Json& written, const std::string& place) {
  const auto is_plain = [](std::string_view word) { return word.find_first_of(",=!() \t\n") == word.npos; };
  bool has_plain_words = true;
  for (const auto& entry : members_at(written, "matchLabels")) {
    has_plain_words = has_plain_words && is_plain(entry.key()) && is_plain(text_at(entry.value()));
  }
  for (const Json& expression : items_at(written, "matchExpressions")) {
    const std::string_view test = text_at(expression, "operator");
    const auto values = strings_at(expression, "values");
    if (test.ends_with("In") == values.empty()) {
      return format("{} has the operator {}, which takes {}", place, test,
                    values.empty() ? "values" : "no values");
    }
    has_plain_words =
        has_plain_words && is_plain(text_at(expression, "key")) && std::ranges::all_of(values, is_plain);
  }
  if (!has_plain_words) return format("{} has a key or a value that no label can have", place);
  return Selector::from_spec(written);
}

Parsed<> read_selectors(KubernetesBinding& binding, const Json& written) {
  for (const auto& name : strings_at(written, "nameSelector.matchNames")) binding.names.insert(name);
  for (const auto& ns : strings_at(written, "namespace.nameSelector.matchNames"))
    binding.namespaces.insert(ns);
  // The empty name stands for all, as it does in a request.
  if (binding.names.contains("")) binding.names.clear();
  if (binding.namespaces.contains("")) binding.namespaces.clear();

  const auto labels = read_label_selector(at(written, "labelSelector"), binding.place + ".labelSelector");
  if (!labels) return labels.error();
  binding.labels = labels->to_query();
  if (const Json& selector = at(written, "namespace.labelSelector"); !selector.is_null()) {
    const auto of_namespaces = read_label_selector(selector, binding.place + ".namespace.labelSelector");
    if (!of_namespaces) return of_namespaces.error();
    binding.namespace_labels = of_namespaces->to_query();
  }

  std::vector<std::string> terms;
  for (const Json& expression : items_at(written, "fieldSelector.matchExpressions")) {
    const std::string_view field = text_at(expression, "field"), test = text_at(expression, "operator");
    if (field == "metadata.name" && !binding.names.empty()) {
      return binding.place + " has both a nameSelector and a fieldSelector on metadata.name";
    }
    terms.push_back(cluster::field_term(field, test == "NotEquals" || test == "!=" ? "!=" : "=",
                                        text_at(expression, "value")));
  }
  binding.fields = join(terms, ",");
  return {};
}

Parsed<KubernetesBinding> read_watch(const Json& config, std::size_t index) {
  const Json& written = items_at(config, "kubernetes")[index];
  KubernetesBinding binding;
  if (auto read = read_common(binding, config, "kubernetes", index); !read) return read.error();
  if (auto read = read_selectors(binding, written); !read) return read.error();
  binding.api_version = string_at(written, "apiVersion");
  binding.kind = string_at(written, "kind");
  binding.jq_filter = trim(text_at(written, "jqFilter"));
  const Json& events =
      at(written, at(written, "executeHookOnEvent").is_null() ? "watchEvent" : "executeHookOnEvent");
  for (const WatchEvent event : {WatchEvent::Added, WatchEvent::Modified, WatchEvent::Deleted}) {
    if (events.is_null() || includes(strings_at(events), to_string(event))) binding.events.insert(event);
  }
  binding.runs_on_synchronization = bool_at(written, "executeHookOnSynchronization") != false;
  binding.is_awaited = bool_at(written, "waitForSynchronization") != false || binding.queue == kMainQueue;
  binding.keeps_objects = bool_at(written, "keepFullObjectsInMemory") != false;
  return binding;
}

Parsed<ScheduleBinding> read_schedule(const Json& config, std::size_t index) {
  ScheduleBinding binding;
  if (auto read = read_common(binding, config, "schedule", index); !read) return read.error();
  auto crontab = Crontab::parse(text_at(items_at(config, "schedule")[index], "crontab"));
  if (!crontab) return format("{}.crontab cannot be used: {}", binding.place, crontab.error());
  binding.crontab = std::move(*crontab);
  return binding;
}

Parsed<> read_bindings(Hook& hook, const Json& config) {
  if (auto checked = check_shape(config); !checked) return checked;
  for (std::size_t i = 0; i < items_at(config, "schedule").size(); ++i) {
    auto schedule = read_schedule(config, i);
    if (!schedule) return schedule.error();
    hook.schedules.push_back(std::move(*schedule));
  }
  for (std::size_t i = 0; i < items_at(config, "kubernetes").size(); ++i) {
    auto watch = read_watch(config, i);
    if (!watch) return watch.error();
    hook.watches.push_back(std::move(*watch));
  }
  const auto interval = parse_duration(text_or(config, "settings.executionMinInterval", "0"));
  if (!interval) return std::string{"settings.executionMinInterval must be a duration, such as 3s"};
  hook.rate_limit = {*interval,
                     std::max<long long>(integer_at(config, "settings.executionBurst").value_or(1), 1)};
  return {};
}

}  // namespace

std::string_view to_string(WatchEvent event) {
  switch (event) {
    case WatchEvent::Added: return "Added";
    case WatchEvent::Modified: return "Modified";
    case WatchEvent::Deleted: return "Deleted";
  }
  return {};
}

Result<Hook> parse_hook(const Module& module, const std::string& file, std::string_view config) {
  const Location where{module.folder / file};
  const auto refuse = [&](std::string_view why) {
    return Diagnostic{.code = "hook-failed",
                      .message = format("the --config of {} cannot be used: {}", file, why),
                      .where = where};
  };
  const auto parsed = parse_yaml(config);
  if (!parsed) return refuse(format("in line {}, {}", parsed.error().where.line, parsed.error().message));
  if (!parsed->is_object()) return refuse("it must print its bindings, as YAML or JSON");

  Hook hook{.file = file, .stamp = short_digest(to_canonical_json(*parsed))};
  JsonObject bindings;
  for (const auto& entry : parsed->get_object()) {
    const std::string name{entry.key()};
    const Json& value = entry.value();
    if (name == "configVersion" || value.is_null() || value == JsonArray{}) continue;
    if (name == "schedule" || name == "kubernetes" || name == "settings") {
      bindings[name] = value;
    } else if (!includes(lifecycle_bindings_of(module), name)) {
      return Diagnostic{.code = "unsupported-hook",
                        .message = format("{} has a `{}` binding, which is not supported", file, name),
                        .where = where,
                        .help = format("a hook here may have {}, schedule, kubernetes",
                                       join(lifecycle_bindings_of(module), ", "))};
    } else if (!value.is_number()) {
      return refuse(name + " must be a number");
    } else {
      hook.orders[name] = value.to_number<double>();
    }
  }
  if (bindings.empty()) return hook;
  const auto read = text_or(*parsed, "configVersion", "v1") == "v1"
                        ? read_bindings(hook, bindings)
                        : Parsed<>{std::string{"configVersion must be v1"}};
  // A hook that has only lifecycle bindings may say anything under `settings`, and must go on running.
  if (read || !(bindings.contains("schedule") || bindings.contains("kubernetes"))) return hook;
  Diagnostic refusal = refuse(read.error());
  refusal.code = "bad-hook-config";
  return refusal;
}

std::vector<Hook> hooks_for(std::vector<Hook> hooks, const std::string& binding) {
  std::erase_if(hooks, [&](const Hook& hook) { return !hook.orders.contains(binding); });
  std::ranges::sort(hooks, {}, [&](const Hook& hook) {
    return std::pair{hook.orders.at(binding), hook.file};
  });
  return hooks;
}

}  // namespace keelson::modules
