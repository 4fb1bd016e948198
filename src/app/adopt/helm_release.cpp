#include <map>
#include <ranges>

#include "app/adopt/foreign_release.hpp"
#include "app/adopt/helm_record.hpp"
#include "app/record/store.hpp"
#include "base/text.hpp"
#include "cluster/resources.hpp"
#include "manifest/hooks.hpp"
#include "manifest/reader.hpp"
#include "schema/prepare.hpp"

namespace keelson::app {
namespace {

Diagnostic unusable_release(const std::string& title, std::string_view why, std::string help) {
  return {.code = "unusable-release", .message = format("{} {}", title, why), .help = std::move(help)};
}

}  // namespace

Result<ForeignRelease> find_helm_release(const ReleaseSearch& search) {
  ForeignRelease found{.title = format("Helm release {}/{}", search.ns, search.name)};
  const auto listed =
      search.api.list({cluster::resources::kSecrets, search.ns, "owner=helm,name=" + search.name});
  if (!listed) return explain_record_error(listed.error(), "read the " + found.title, search.ns);
  std::map<long long, const Json*> revisions;
  for (const Json& secret : listed->items)
    revisions[parse_integer(label(secret, "version")).value_or(0)] = &secret;
  if (revisions.empty())
    return no_such_release(found.title,
                           "`helm list -A` shows them; give its namespace with -n, or as NAMESPACE/RELEASE");

  const std::string_view status = label(*revisions.rbegin()->second, "status");
  if (status.starts_with("pending") || status.starts_with("uninstall")) {
    return unusable_release(found.title, format("is {}", status),
                            "let Helm finish, or roll the release back");
  }
  for (const auto& [number, secret] : revisions) {
    found.records.push_back({cluster::target_of(cluster::resources::kSecrets, key_of(*secret))});
  }
  // An upgrade that failed has left objects of its own, beside those of the last one that worked.
  for (const auto& [number, secret] : std::views::reverse(revisions)) {
    const auto release = decode_release(*secret);
    if (!release) {
      return unusable_release(found.title,
                              format("has a revision {} that {}", number, release.error().message),
                              "`keelson apply --name` takes over the objects of a bundle without it");
    }
    if (!found.source.chart) {
      const Json& chart = at(*release, "chart.metadata");
      found.source.chart = {string_at(chart, "name"), string_at(chart, "version"),
                            string_at(chart, "appVersion"), search.name, search.ns};
      found.source.revision = static_cast<int>(std::clamp<long long>(number, 0, INT32_MAX - 1));
      found.source.details = {at(*release, "config"), string_at(*release, "info.notes")};
      found.source.details.defaults = at(*release, "chart.values");
      for (const Json& hook : items_at(*release, "hooks")) {
        for (Object& object : read_manifests(text_at(hook, "manifest"), found.title).objects) {
          if (is_test(object)) found.source.details.tests.push_back(std::move(object.body));
        }
      }
    }
    auto manifests = read_manifests(text_at(*release, "manifest"), found.title);
    for (Object& object : schema::prepare(std::move(manifests.objects), search.served, search.ns).objects) {
      if (!object.key.name.empty() && found.members.insert(object.key).second)
        found.manifests.push_back(std::move(object));
    }
    if (label(*secret, "status") == "deployed") break;
  }
  return found;
}

}  // namespace keelson::app
