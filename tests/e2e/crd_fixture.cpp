#include "e2e/crd_fixture.hpp"

#include "base/encoding.hpp"
#include "base/tasks.hpp"
#include "os/http.hpp"

namespace keelson::e2e {

std::string WidgetTest::document(const Json& object) { return "---\n" + to_json(object) + "\n"; }

Json WidgetTest::crd_body(const Versions& versions) {
  Json body = test::widgets::crd(versions);
  make_at(body, "metadata.name") = kCrd;
  make_at(body, "spec.group") = "$GROUP";
  return body;
}

std::string WidgetTest::widget(std::string_view name, std::string_view spec, std::string_view version) {
  return format("---\napiVersion: $GROUP/{}\nkind: Widget\nmetadata: {{name: {}}}\nspec: {}\n", version, name,
                spec);
}

Ran WidgetTest::ensure(std::string_view input, const Words& more) {
  Words arguments{"crds", "ensure", "-f", "-"};
  arguments.insert(arguments.end(), more.begin(), more.end());
  return keelson(arguments, input);
}

cluster::Target WidgetTest::widget_in(std::string_view version, const std::string& name) {
  return {{group(), std::string{version}, "Widget", "widgets"}, ns(), name};
}

void WidgetTest::put_widgets(std::size_t count, std::string_view version) {
  put(widget("w0", "{size: 0}", version));
  for_each_index(loop(), count, [&](std::size_t i) {
    const cluster::Target one = widget_in(version, format("w{}", i));
    const Json body = test::widgets::yaml(expand(widget(one.name, format("{{size: {}}}", i), version)));
    const auto written = api().patch(one, cluster::Patch::Apply, body, {.manager = "other"});
    EXPECT_TRUE(written) << written.error().message;
  });
}

Words WidgetTest::stored_versions() {
  return strings_at(get("CustomResourceDefinition", kCrd), "status.storedVersions");
}

std::map<std::string, std::size_t> WidgetTest::versions_in_etcd() {
  const std::string prefix = format("/registry/{}/widgets", group());
  // "0" follows "/", so this is every key beneath the prefix.
  Json range = JsonObject{
      {"key", base64_encode(prefix + "/")}, {"range_end", base64_encode(prefix + "0")}, {"limit", 1000}};
  os::HttpClient http{runtime()};
  std::map<std::string, std::size_t> counts;
  for (bool more = true; more;) {
    const std::string body = to_json(range);
    const auto reply =
        http.send({.method = "POST", .url = sandbox().etcd_endpoint() + "/v3/kv/range", .body = body})
            .value();
    EXPECT_EQ(reply.status, 200) << reply.body;
    const Json page = parse_json(reply.body).value();
    for (const Json& entry : items_at(page, "kvs")) {
      ++counts[make_object(parse_json(base64_decode(text_at(entry, "value")).value()).value()).version];
      make_at(range, "key") = base64_encode(base64_decode(text_at(entry, "key")).value() + '\0');
    }
    more = bool_at(page, "more") == true;
  }
  return counts;
}

}  // namespace keelson::e2e
