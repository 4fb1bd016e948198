#include "manifest/lifecycle.hpp"

#include <array>

#include "base/text.hpp"
#include "manifest/hooks.hpp"
#include "manifest/kinds.hpp"
#include "manifest/object.hpp"

namespace keelson {
namespace {

struct Wish {
  std::string_view key, value;  // The value may be one of a comma-separated list, in any case.
  std::optional<Removal> only;
};

constexpr std::array kKeepWishes{
    Wish{"keelson.dev/keep", "true"},
    Wish{"helm.sh/resource-policy", "keep"},
    Wish{"cli-utils.sigs.k8s.io/on-remove", "keep"},
    Wish{"client.lifecycle.config.k8s.io/deletion", "detach"},
    Wish{"kapp.k14s.io/delete-strategy", "orphan"},
    Wish{"kustomize.toolkit.fluxcd.io/prune", "disabled"},
    Wish{"kustomize.toolkit.fluxcd.io/ssa", "Ignore"},
    Wish{"kustomize.toolkit.fluxcd.io/reconcile", "disabled"},
    Wish{"argocd.argoproj.io/sync-options", "Prune=false", Removal::Prune},
    Wish{"argocd.argoproj.io/sync-options", "Prune=confirm", Removal::Prune},
    Wish{"argocd.argoproj.io/sync-options", "Delete=false", Removal::Uninstall},
    Wish{"argocd.argoproj.io/sync-options", "Delete=confirm", Removal::Uninstall},
};

constexpr std::array kReplaceWishes{
    Wish{"keelson.dev/replace", "true"},
    Wish{"kapp.k14s.io/update-strategy", "fallback-on-replace"},
    Wish{"kapp.k14s.io/update-strategy", "always-replace"},
    Wish{"kustomize.toolkit.fluxcd.io/force", "enabled"},
    Wish{"argocd.argoproj.io/sync-options", "Force=true"},
};

constexpr std::array kLeaveAloneWishes{
    Wish{kArgoHook, "Skip"},
    Wish{"kustomize.toolkit.fluxcd.io/ssa", "Ignore"},
    Wish{"kustomize.toolkit.fluxcd.io/reconcile", "disabled"},
};

constexpr std::array kCreateOnlyWishes{
    Wish{"kapp.k14s.io/update-strategy", "skip"},
    Wish{"kustomize.toolkit.fluxcd.io/ssa", "IfNotPresent"},
};

bool has_annotation(const Json& body, std::string_view key) {
  return members_at(body, "metadata.annotations").contains(key);
}

// A chart may render a hook only once, to make a password or a volume that upgrades must not touch.
bool is_lasting_hook(const Json& body, Removal removal) {
  const auto hook = hook_of(body);
  if (!hook || hook->delete_on_success) return false;
  const ObjectKey key = key_of(body);
  if (removal == Removal::Uninstall) return key == kinds::kClaim || key == kinds::kVolume;
  return hook->tool == Hook::Tool::Helm && !runs_to_completion(key);
}

// Flux reads labels too.
bool expresses(const Json& body, const Wish& wish) {
  const auto is_wished = [&](std::string_view item) {
    return lowercase(trim(item)) == lowercase(wish.value);
  };
  return std::ranges::any_of(split(annotation(body, wish.key), ','), is_wished) ||
         is_wished(label(body, wish.key));
}

}  // namespace

std::optional<std::string> asks_to_be_kept(const Json& body, Removal removal) {
  for (const Wish& wish : kKeepWishes) {
    if (wish.only.value_or(removal) == removal && expresses(body, wish)) {
      return format("{}: {}", wish.key, wish.value);
    }
  }
  if (!is_lasting_hook(body, removal)) return std::nullopt;
  const std::string_view key = has_annotation(body, kArgoHook) ? kArgoHook : kHelmHook;
  return format("{}: {}", key, annotation(body, key));
}

Handling handling_of(const Json& body) {
  const auto is_expressed = [&](const Wish& wish) { return expresses(body, wish); };
  if (has_annotation(body, "kapp.k14s.io/noop") || std::ranges::any_of(kLeaveAloneWishes, is_expressed)) {
    return Handling::LeaveAlone;
  }
  if (has_annotation(body, "kapp.k14s.io/exists")) return Handling::Await;
  return std::ranges::any_of(kCreateOnlyWishes, is_expressed) ? Handling::CreateOnly : Handling::Apply;
}

bool asks_not_to_be_awaited(const Json& body) { return has_annotation(body, "kapp.k14s.io/disable-wait"); }

bool asks_to_be_replaced(const Json& body) {
  return std::ranges::any_of(kReplaceWishes, [&](const Wish& wish) { return expresses(body, wish); });
}

}  // namespace keelson
