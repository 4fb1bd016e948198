#include <gmock/gmock.h>
#include <unistd.h>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "keelson/offline.hpp"
#include "os/process.hpp"
#include "report/plan.hpp"

namespace keelson::e2e {
namespace {

constexpr std::string_view kMarkupName = R"(<b id=marked>"a" & b<!--<script>)";

// A Deployment, its account and namespace, 600 ConfigMaps, and a role whose name looks like markup.
Plan crowded_plan() {
  std::string text = format(R"(
{{apiVersion: v1, kind: Namespace, metadata: {{name: shop}}}}
---
{{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {{name: '{}'}}}}
---
{{apiVersion: v1, kind: ServiceAccount, metadata: {{name: runner, namespace: shop}}}}
---
{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: web, namespace: shop}},
 spec: {{template: {{spec: {{serviceAccountName: runner, containers: [{{name: web}}]}}}}}}}}
)",
                            kMarkupName);
  for (int i = 0; i < 600; ++i)
    text += format("---\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: c{}, namespace: shop}}}}\n", i);
  Plan plan = plan_bundle(Bundle::parse(text).value());
  plan.diagnostics.push_back({.severity = Severity::Note, .message = "</script><b id=marked>"});
  return plan;
}

// Uses the page as a reader would, and puts what it saw in the title.
constexpr std::string_view kPageReader = R"js(<script>
const seen = {};
const shown = () => [...document.querySelectorAll('.object')].filter(each => each.checkVisibility());
const names = () => shown().map(each => each.textContent);
const search = text => {
  const box = document.querySelector('[type=search]');
  box.value = text;
  box.dispatchEvent(new Event('input'));
};
seen.screens = Math.ceil(document.querySelector('main').scrollHeight / innerHeight);
seen.overview = document.querySelector('aside').innerText;
search('clusterrole');
seen.roles = names();
search('SHOP deploy');
seen.found = names();
shown()[0].click();
seen.reasons = document.querySelector('aside').innerText;
[...document.querySelectorAll('aside button')].find(each => each.textContent.includes('runner')).click();
seen.followed = document.querySelector('aside h2').textContent;
seen.arrows = document.querySelectorAll('svg path').length;
seen.markup = document.getElementById('marked') !== null;
document.title = btoa(unescape(encodeURIComponent(JSON.stringify(seen))));
</script>)js";

Json seen_in_chromium(const std::string& page) {
  const auto folder = os::TemporaryFolder::create().value();
  const os::Path file = folder.path() / "plan.html";
  EXPECT_TRUE(os::write_file(file, page + std::string{kPageReader}));
  os::Command chromium{
      .program = "chromium",
      .arguments = {"--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                    "--disable-background-networking", "--disable-component-update", "--disable-sync",
                    "--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server", "--window-size=1400,900",
                    "--user-data-dir=" + (folder.path() / "profile").string(), "--dump-dom",
                    "file://" + file.string()}};
  // It refuses to start as root with its own sandbox.
  if (geteuid() == 0) chromium.arguments.emplace_back("--no-sandbox");
  os::Runtime runtime;
  const os::Exit ran = os::run(runtime, chromium).value();
  const std::string_view title = between(ran.out, "<title>", "</title>").value_or("");
  const auto seen = parse_json(base64_decode(title).value_or(""));
  EXPECT_TRUE(seen) << ran.err;
  return seen.value_or(nullptr);
}

TEST(PlanPage, IsGroupedSearchableAndGivesReasonsInChromium) {
  using testing::ElementsAre;
  using testing::HasSubstr;
  const Json seen = seen_in_chromium(report::html_of(crowded_plan()));
  EXPECT_EQ(integer_at(seen, "screens"), 1);
  EXPECT_THAT(string_at(seen, "overview"),
              testing::AllOf(HasSubstr("Deployment shop/web ready"), HasSubstr("</script><b id=marked>")));
  EXPECT_THAT(strings_at(seen, "roles"), ElementsAre(kMarkupName));
  EXPECT_THAT(strings_at(seen, "found"), ElementsAre("web"));
  EXPECT_THAT(string_at(seen, "reasons"), HasSubstr("its Pods run as that account"));
  EXPECT_EQ(text_at(seen, "followed"), "ServiceAccount shop/runner");
  EXPECT_EQ(integer_at(seen, "arrows"), 2);
  EXPECT_EQ(bool_at(seen, "markup"), false);
}

}  // namespace
}  // namespace keelson::e2e
