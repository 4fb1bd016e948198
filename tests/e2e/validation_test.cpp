#include "base/tasks.hpp"
#include "e2e/harness.hpp"
#include "schema/crd_versions.hpp"
#include "schema/keywords.hpp"
#include "schema/validate.hpp"
#include "support/schema_generator.hpp"
#include "support/widgets.hpp"

namespace keelson::e2e {
namespace {

class ValidationAgainstServer : public Test {
 protected:
  // A value for one top-level field. Each field's schema is under a parent of its own, so that its defaults
  // and requirements leave the other samples alone.
  struct Sample {
    std::string field;
    Json value;
  };

  void define(const std::string& field, const Json& node) {
    make_at(fields_, field) = JsonObject{{"type", "object"}, {"properties", JsonObject{{"x", node}}}};
  }

  // Returns how many samples the server accepts.
  std::size_t expect_agreement(const std::vector<Sample>& samples) {
    Json crd = test::widgets::crd({{}});
    make_at(crd, "metadata.name") = "widgets." + group();
    make_at(crd, "spec.group") = group();
    make_at(make_at(crd, "spec.versions").at(0), "schema.openAPIV3Schema.properties") = fields_;
    put(to_json(crd));
    const cluster::Target widget = target("Widget.$GROUP", "sample");
    const schema::Validator validator{schema::schema_of(crd, "v1"),
                                      schema::parse_kube_version(sandbox().programs().version).value()};
    std::size_t accepted = 0;
    for_each_index(loop(), samples.size(),
                   [&](std::size_t i) { accepted += agree_on(samples[i], widget, validator) ? 1 : 0; });
    return accepted;
  }

 private:
  bool agree_on(const Sample& sample, const cluster::Target& widget, const schema::Validator& validator) {
    Json instance = JsonObject{{"metadata", JsonObject{{"namespace", widget.ns}, {"name", widget.name}}},
                               {sample.field, JsonObject{{"x", sample.value}}}};
    cluster::stamp_type(instance, widget.resource);
    const auto theirs = api().create(widget.resource, instance, {.dry_run = true});
    const schema::Validation ours = validator.validate(instance);
    const std::string context = format(
        "schema: {}\nvalue: {}", to_json(at(fields_, sample.field + ".properties.x")), to_json(sample.value));
    if (!theirs) {
      EXPECT_THAT(theirs.error().status, testing::AnyOf(400, 422)) << theirs.error().message;
      EXPECT_FALSE(ours.violations.empty()) << context << "\nserver: " << theirs.error().message;
      return false;
    }
    for (const auto& [path, problem] : ours.violations)
      ADD_FAILURE() << context << "\n" << path_text(path) << " " << problem;
    EXPECT_EQ(schema::keywords::fingerprint(at(ours.stored, sample.field)),
              schema::keywords::fingerprint(at(theirs->object, sample.field)))
        << context;
    EXPECT_EQ(ours.unknown.size(), theirs->warnings.size()) << context;
    return true;
  }

  Json fields_;
};

TEST_F(ValidationAgainstServer, AgreesOnGeneratedSchemasAndInstances) {
  test::SchemaGenerator generator{static_cast<unsigned>(GTEST_FLAG_GET(random_seed))};
  std::vector<Sample> samples;
  for (int i = 0; i < 150; ++i) {
    const std::string field = format("f{}", i);
    const Json node = generator.schema(i % 4);
    define(field, node);
    for (int k = 0; k < 8; ++k) samples.push_back({field, generator.value_for(node)});
  }
  const std::size_t accepted = expect_agreement(samples);
  EXPECT_GT(accepted, samples.size() / 4);
  EXPECT_LT(accepted, samples.size() * 3 / 4);
}

TEST_F(ValidationAgainstServer, AgreesOnFormats) {
  const Json texts = test::widgets::yaml(R"(
bsonobjectid: [507f1f77bcf86cd799439011, 507f1f77]
byte: [YQ==, YWI=, YWJj, YQ, 'a b=']
cidr: [192.0.2.0/24, 192.0.2.0/33, '2001:db8::/64', 192.0.2.0, 192.000.2.0/024]
creditcard: [4111-1111-1111-1111, 4111-1111-1111-1112]
date: ['2024-02-29', '2023-02-29', '2024-2-9']
date-time: ['2024-01-02T03:04:05Z', '2024-01-02t03:04:05.6+01:00', '2024-01-02T24:00:00Z',
    '2024-01-02T03:04:05', '2024-01-02']
duration: [1h30m, '0', 1.5s, 2 days, 3w, '5', 5 months, soon]
email: [a@example.test, A <a@example.test>, a@, a.example.test]
hexcolor: ['#fff', a0b1c2, '#ffff']
hostname: [example.test, a, a-b, my-long-host, my-host.example.test, -a.test, a_b.test, a.b1,
    192.0.2.1, a..test]
ipv4: [192.0.2.1, 192.0.2.256, 192.0.02.1, 192.0.2, '::1', '::ffff:192.0.2.1']
ipv6: ['2001:db8::1', '2001:db8:::1', 192.0.2.1]
isbn: ['0321751043', 978-0321751041, '0321751044']
mac: ['00:00:5e:00:53:01', 00-00-5E-00-53-01, 0000.5e00.5301, '00:00:5e']
password: [anything]
rgbcolor: ['rgb(0, 128,255)', 'rgb(0,0,256)']
ssn: [000-00-0000, '000000000', 000-00]
unheard-of: [anything]
uri: ['https://example.test/a?b', /path, 'mailto:a', path, '://a']
uuid: [123e4567-e89b-12d3-a456-426614174000, 123e4567e89b12d3a456426614174000, 123e4567-e89b]
uuid4: [123e4567-e89b-42d3-a456-426614174000, 123e4567-e89b-12d3-a456-426614174000])");
  std::vector<Sample> samples;
  for (const auto& entry : members_at(texts)) {
    const std::string name{entry.key()};
    define(name, JsonObject{{"type", "string"}, {"format", name}});
    samples.push_back({name, ""});
    for (const Json& text : items_at(entry.value())) samples.push_back({name, text});
  }
  for (const std::string name : {"int32", "int64", "float"}) {
    define(name, JsonObject{{"type", name == "float" ? "number" : "integer"}, {"format", name}});
    for (const Json& number : JsonArray{2'147'483'647, 2'147'483'648, 1e40})
      samples.push_back({name, number});
  }
  EXPECT_GT(expect_agreement(samples), members_at(texts).size());
}

}  // namespace
}  // namespace keelson::e2e
