#include "e2e/app_fixture.hpp"

#include <stdexcept>

#include "base/encoding.hpp"
#include "e2e/manifests.hpp"

namespace keelson::e2e {

Words AppFixture::on_shop(const std::string& command, const Words& more) {
  Words words{command, "--name", "shop"};
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

Ran AppFixture::apply(const std::string& bundle, Words more) {
  more.insert(more.end(), {"-f", "-"});
  return keelson(on_shop("apply", more), bundle);
}

Running AppFixture::start_apply(const std::string& bundle) {
  return start_keelson(on_shop("apply", {"-f", "-"}), bundle);
}

Json AppFixture::json(const std::string& command, Words more) {
  more.insert(more.end(), {"-o", "json"});
  const Ran ran = shop(command, more);
  auto value = parse_json(ran.out);
  if (!value) throw std::runtime_error{"this is no JSON:\n" + ran.text()};
  return std::move(*value);
}

Words AppFixture::revisions() {
  const Json history = json("history");
  Words lines;
  for (const Json& one : items_at(history, "revisions")) {
    lines.push_back(
        format("{} {} {}", to_json(at(one, "number")), text_at(one, "state"), text_at(one, "description")));
  }
  return lines;
}

Words AppFixture::record_secrets() {
  Words names;
  for (const Json& secret : list("Secret", "keelson.dev/record-of=shop"))
    names.push_back(string_at(secret, "metadata.name"));
  return names;
}

void AppFixture::set_in_head(std::string_view key, std::string_view text) {
  patch("Secret", kHead, format("{{data: {{{}: \"{}\"}}}}", key, base64_encode(text)));
}

void AppFixture::release_pod(const std::string& app) {
  const Json pod = await_any("Pod", "app=" + app, [](const Json&) { return true; });
  patch("Pod", text_at(pod, "metadata.name"),
        "{metadata: {annotations: {sandbox.keelson.dev/behavior: run}}}");
}

std::string AppFixture::config(std::string_view name, std::string_view value, std::string_view metadata) {
  return format("---\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {}{}}}, data: {{v: \"{}\"}}}}\n",
                name, metadata, value);
}

std::string AppFixture::workload(std::string_view name, std::string_view behavior, std::string_view kind,
                                 std::string_view more) {
  return format(R"(---
apiVersion: apps/v1
kind: {2}
metadata: {{name: {0}}}
spec: {{
  selector: {{matchLabels: {{app: {0}}}}},
  template: {{
    metadata: {{labels: {{app: {0}}}, annotations: {{
      sandbox.keelson.dev/behavior: {1},
      sandbox.keelson.dev/restart-delay: 50ms,
      sandbox.keelson.dev/logs: "fatal: no database"}}}},
    spec: {{containers: [{{name: main, image: "shop:1", ports: [{{containerPort: 80}}]}}]}}}}{3}}}
)",
                name, behavior, kind, more);
}

std::string AppFixture::claim(std::string_view name) {
  return format(R"(---
{{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: {}}},
  spec: {{accessModes: [ReadWriteOnce], resources: {{requests: {{storage: 1Gi}}}}}}}}
)",
                name);
}

std::string AppFixture::widget(std::string_view name, std::string_view metadata) {
  return format("---\n{{apiVersion: $GROUP/v1, kind: Widget, metadata: {{name: {}{}}}}}\n", name, metadata);
}

std::string AppFixture::widget_crd() { return "---\n" + plain_crd("Widget"); }

std::string AppFixture::annex() {
  return "---\n{apiVersion: v1, kind: Namespace, metadata: {name: $NS-b}}\n";
}

}  // namespace keelson::e2e
