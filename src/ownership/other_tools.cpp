#include "ownership/other_tools.hpp"

#include <map>

#include "base/text.hpp"
#include "manifest/kinds.hpp"
#include "manifest/labels.hpp"

namespace keelson::ownership {
namespace {

void carry_labels(Json& to, const Json& from, std::string_view path) {
  for (const auto& entry : members_at(from, path)) {
    if (entry.key().starts_with("kapp.k14s.io/")) make_map_at(to, path).emplace(entry.key(), entry.value());
  }
}

}  // namespace

void add_helm_marks(Json& body, const HelmRelease& release) {
  set_annotation(body, kHelmReleaseName, release.name);
  set_annotation(body, "meta.helm.sh/release-namespace", release.ns);
  set_label(body, "app.kubernetes.io/managed-by", "Helm");
}

std::string helm_release_of(const Json& live) {
  const std::string_view name = annotation(live, kHelmReleaseName);
  return name.empty() ? "" : format("{}/{}", annotation(live, "meta.helm.sh/release-namespace"), name);
}

// "APP:GROUP/KIND:NAMESPACE/NAME", where a cluster-scoped object has its application's namespace.
std::string argo_application_of(const Json& live) {
  const ObjectKey key = key_of(live);
  const std::string_view id = annotation(live, "argocd.argoproj.io/tracking-id");
  const std::string_view application = id.substr(0, id.find(':'));
  const bool names_it = id.starts_with(format("{}:{}/{}:{}", application, key.group, key.kind, key.ns)) &&
                        id.ends_with(format("{}/{}", key.ns.empty() ? "" : ":" + key.ns, key.name));
  return names_it ? std::string{application} : "";
}

bool is_made_by_kapp(const Json& live) {
  const ObjectKey key = key_of(live);
  return !label(live, kKappAppLabel).empty() &&
         annotation(live, "kapp.k14s.io/identity")
             .starts_with(format("v1;{}/{}/{}/{};", key.ns, key.group, key.kind, key.name));
}

void keep_injected_labels(Json& body, const Json& live) {
  const auto pod_template = pod_template_path(key_of(body));
  if (!pod_template || pod_template->empty()) return;
  carry_labels(body, live, format("{}.metadata.labels", *pod_template));
  carry_labels(body, live, "spec.selector.matchLabels");
  Json* claims = find_at(body, "spec.volumeClaimTemplates");
  const JsonArray& live_claims = items_at(live, "spec.volumeClaimTemplates");
  for (std::size_t i = 0; claims != nullptr && i < std::min(items_at(*claims).size(), live_claims.size());
       ++i) {
    carry_labels(claims->get_array()[i], live_claims[i], "metadata.labels");
  }
}

}  // namespace keelson::ownership
