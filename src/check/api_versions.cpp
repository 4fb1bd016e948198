#include "base/text.hpp"
#include "check/rules.hpp"
#include "schema/convert.hpp"

namespace keelson::check {
namespace {

std::string cure_for_removal(const schema::Removal& removal) {
  return removal.replacement.empty()
             ? "leave it out, and label the namespace for Pod Security Admission instead"
             : format("rewrite it for {}", removal.replacement);
}

Diagnostic no_longer_served(const Object& object, const schema::Removal& removal) {
  Object converted = object;
  Diagnostic verdict = schema::convert(converted);
  if (verdict.severity == Severity::Error) return verdict;
  return {.code = "removed-api",
          .message = format("{} uses {}, which Kubernetes {} removed", to_string(object.key),
                            object.api_version(), removal.release),
          .where = object.where,
          .notes = {"`keelson apply` converts it, but kubectl and Helm fail"},
          .help = cure_for_removal(removal)};
}

Diagnostic soon_not_served(const Object& object, const schema::Removal& removal) {
  return {.severity = Severity::Warning,
          .code = "deprecated-api",
          .message = format("{} uses {}, which Kubernetes {} removes", to_string(object.key),
                            object.api_version(), removal.release),
          .where = object.where,
          .help = cure_for_removal(removal)};
}

}  // namespace

Diagnostics check_api_versions(const Objects& written, schema::KubeVersion version) {
  const Catalog served = schema::built_in_catalog(version);
  Diagnostics findings;
  for (const Object& object : written) {
    const auto removal = schema::removal_of(object);
    if (!removal) continue;
    const auto removed_in = schema::parse_kube_version(removal->release);
    if (served.find(object) != nullptr) {
      findings.push_back(soon_not_served(object, *removal));
    } else if (!removed_in || *removed_in <= version) {
      findings.push_back(no_longer_served(object, *removal));
    } else {
      findings.push_back({.code = "unserved-version",
                          .message = format("{} uses {}, which Kubernetes {} does not serve by default",
                                            to_string(object.key), object.api_version(), version.text()),
                          .where = object.where,
                          .help = cure_for_removal(*removal)});
    }
  }
  return findings;
}

}  // namespace keelson::check
