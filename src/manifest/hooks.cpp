#include "manifest/hooks.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "manifest/conditions.hpp"
#include "manifest/kinds.hpp"

namespace keelson {
namespace {

struct HookEvent {
  std::string_view name;
  std::optional<Operation> operation;  // None for every sync: an install, an upgrade or a rollback.
  std::optional<Phase> phase;          // None if it never runs.
};

struct HookDialect {
  Hook::Tool tool;
  std::string_view events_key, policies_key;
  std::array<std::string_view, 3> policies;  // Before, on success, on failure.
  std::array<HookEvent, 10> events;
};

// An object's Argo CD hook overrides its Helm hook.
constexpr std::array kHookDialects{
    HookDialect{Hook::Tool::Argo,
                kArgoHook,
                "argocd.argoproj.io/hook-delete-policy",
                {"BeforeHookCreation", "HookSucceeded", "HookFailed"},
                {{{"PreSync", {}, Phase::Before},
                  {"Sync", {}, Phase::During},
                  {"PostSync", {}, Phase::After},
                  {"SyncFail", {}, Phase::OnFailure},
                  {"PreDelete", Operation::Delete, Phase::Before},
                  {"PostDelete", Operation::Delete, Phase::After},
                  {"Skip"}}}},
    HookDialect{Hook::Tool::Helm,
                kHelmHook,
                "helm.sh/hook-delete-policy",
                {"before-hook-creation", "hook-succeeded", "hook-failed"},
                {{{"pre-install", Operation::Install, Phase::Before},
                  {"post-install", Operation::Install, Phase::After},
                  {"pre-upgrade", Operation::Upgrade, Phase::Before},
                  {"post-upgrade", Operation::Upgrade, Phase::After},
                  {"pre-rollback", Operation::Rollback, Phase::Before},
                  {"post-rollback", Operation::Rollback, Phase::After},
                  {"pre-delete", Operation::Delete, Phase::Before},
                  {"post-delete", Operation::Delete, Phase::After},
                  {"test", Operation::Test, Phase::After},
                  {"test-success", Operation::Test, Phase::After}}}},
};

struct UnknownWord {
  std::string_view key, word, consequence;
  std::vector<std::string> known;
};

void read_hook_events(const Json& body, const HookDialect& dialect, Hook& hook,
                      std::vector<UnknownWord>& unknown) {
  bool is_dropped = false;
  for (const std::string_view word : words_in(body, dialect.events_key)) {
    const auto* event = std::ranges::find(dialect.events, lowercase(word),
                                          [](const HookEvent& known) { return lowercase(known.name); });
    if (event == dialect.events.end()) {
      const bool drops = dialect.tool == Hook::Tool::Helm;
      is_dropped = is_dropped || drops;
      unknown.push_back({dialect.events_key, word, drops ? "the object is left out" : "that is ignored"});
      for (const HookEvent& known : dialect.events) {
        if (!known.name.empty()) unknown.back().known.emplace_back(known.name);
      }
    } else if (event->phase && event->operation) {
      hook.moments.emplace(*event->operation, *event->phase);
    } else if (event->phase) {
      for (const Operation sync : {Operation::Install, Operation::Upgrade, Operation::Rollback}) {
        hook.moments.emplace(sync, *event->phase);
      }
    }
  }
  if (is_dropped) hook.moments.clear();
}

// Argo CD reads both tools' policies, whichever marks the hook.
void read_hook_policies(const Json& body, Hook& hook, std::vector<UnknownWord>& unknown) {
  const std::array flags{&hook.delete_before, &hook.delete_on_success, &hook.delete_on_failure};
  bool has_policy = false;
  for (const HookDialect& dialect : kHookDialects) {
    for (const std::string_view word : words_in(body, dialect.policies_key)) {
      has_policy = true;
      const auto* policy = std::ranges::find(dialect.policies, lowercase(word), lowercase);
      if (policy != dialect.policies.end()) {
        *flags.at(static_cast<std::size_t>(policy - dialect.policies.begin())) = true;
      } else {
        unknown.push_back({dialect.policies_key, word, "that is ignored",
                           std::vector<std::string>(dialect.policies.begin(), dialect.policies.end())});
      }
    }
  }
  // A mere default must not cost anybody's data.
  const ObjectKey key = key_of(body);
  if (!has_policy) hook.delete_before = key != kinds::kClaim && key != kinds::kVolume;
  if (key == kinds::kCrd || key == kinds::kNamespace) {
    for (bool* flag : flags) *flag = false;
  }
}

std::optional<Hook> read_hook(const Json& body, std::vector<UnknownWord>& unknown) {
  for (const HookDialect& dialect : kHookDialects) {
    if (trim(annotation(body, dialect.events_key)).empty()) continue;
    Hook hook{.tool = dialect.tool};
    read_hook_events(body, dialect, hook, unknown);
    read_hook_policies(body, hook, unknown);
    return hook;
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string_view> words_in(const Json& body, std::string_view key) {
  std::vector<std::string_view> words;
  for (const std::string_view item : split(annotation(body, key), ',')) {
    if (!trim(item).empty()) words.push_back(trim(item));
  }
  return words;
}

std::optional<Hook> hook_of(const Json& body) {
  std::vector<UnknownWord> unknown;
  return read_hook(body, unknown);
}

std::optional<Hook> hook_of(const Object& object, Diagnostics* problems) {
  std::vector<UnknownWord> unknown;
  auto hook = read_hook(object.body, unknown);
  if (problems == nullptr) return hook;
  for (const UnknownWord& found : unknown) {
    const auto meant = closest(found.word, found.known);
    problems->push_back(
        {.severity = Severity::Warning,
         .code = "ignored-annotation",
         .message = format("{} of {} has the unknown word \"{}\", so {}", found.key, to_string(object.key),
                           found.word, found.consequence),
         .where = location_of_annotation(object, found.key),
         .help = meant ? format("write {} instead", *meant) : "write one of " + join(found.known, ", ")});
  }
  return hook;
}

bool is_made_only_by_install(const Json& body) {
  const ObjectKey key = key_of(body);
  const auto hook = key == kinds::kSecret || key == kinds::kConfigMap ? hook_of(body) : std::nullopt;
  return hook && hook->runs(Operation::Install) && !hook->runs(Operation::Upgrade);
}

bool runs_to_completion(const ObjectKey& key) { return key == kinds::kJob || key == kinds::kPod; }

bool has_run_to_its_end(const Json& live) {
  return has_condition(live, "Complete") || text_at(live, "status.phase") == "Succeeded";
}

bool is_never_run(const Object& object) {
  const auto hook = hook_of(object);
  return hook && hook->tool == Hook::Tool::Helm && std::ranges::all_of(hook->moments, [](const auto& moment) {
           return moment.first == Operation::Test;
         });
}

bool is_test(const Object& object) {
  const auto hook = hook_of(object);
  return hook && hook->runs(Operation::Test);
}

}  // namespace keelson
