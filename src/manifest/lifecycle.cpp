#include "manifest/lifecycle.hpp"

#include <array>

#include "base/text.hpp"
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
  return std::nullopt;
}

bool asks_to_be_replaced(const Json& body) {
  return std::ranges::any_of(kReplaceWishes, [&](const Wish& wish) { return expresses(body, wish); });
}

}  // namespace keelson
