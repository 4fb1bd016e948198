#include "schema/compare/lineage.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "manifest/labels.hpp"
#include "manifest/object.hpp"
#include "schema/compare/compare.hpp"
#include "schema/crd_versions.hpp"

namespace keelson::schema {
namespace {

// Digests of the definitions that the CRD has had, the current one last.
constexpr std::string_view kLineageAnnotation = "keelson.dev/lineage";
constexpr std::size_t kLongestLineage = 20;

// The digest of the definition that an unfinished migration leads to.
constexpr std::string_view kMigratingAnnotation = "keelson.dev/migrating-to";

// No object has this resourceVersion, and an apply that creates ignores it.
constexpr std::string_view kOnlyIfAbsent = "1";

std::string definition_digest(const Json& crd) { return short_digest(to_canonical_json(at(crd, "spec"))); }

std::vector<std::string> lineage_of(const Json& crd) {
  const auto digests = split(annotation(crd, kLineageAnnotation), ',');
  return {digests.begin(), digests.end()};
}

// {1, 12, 3} for "v1.12.3-rc1". Empty unless it has that form: a commit's hash says nothing about order.
std::vector<long long> labelled_release(const Json& crd) {
  std::string_view text = label(crd, "app.kubernetes.io/version");
  if (text.starts_with('v')) text.remove_prefix(1);
  std::vector<long long> numbers;
  for (const std::string_view part : split(text.substr(0, text.find_first_of("-_")), '.')) {
    const auto number = parse_integer(part);
    if (!number) return {};
    numbers.push_back(*number);
  }
  return numbers.size() > 1 ? numbers : std::vector<long long>{};
}

// In order of age: v1alpha1, v1beta1, v1, v2alpha1. Names of another form come first.
using ApiAge = std::array<long long, 3>;

ApiAge api_age(std::string_view version) {
  if (!version.starts_with('v')) return {};
  version.remove_prefix(1);
  long long stage = 0;
  for (const std::string_view word : {"alpha", "beta"}) {
    if (const std::size_t start = version.find(word); start != std::string_view::npos) {
      return {parse_integer(version.substr(0, start)).value_or(0), stage,
              parse_integer(version.substr(start + word.size())).value_or(0)};
    }
    ++stage;
  }
  const auto major = parse_integer(version);
  return major ? ApiAge{*major, stage, 0} : ApiAge{};
}

ApiAge latest_api(const std::vector<std::string>& versions) {
  ApiAge latest{};
  for (const std::string& version : versions) latest = std::max(latest, api_age(version));
  return latest;
}

}  // namespace

bool is_written_as(const Json& live, const Json& ours) {
  const auto lineage = lineage_of(live);
  return !lineage.empty() && lineage.back() == definition_digest(ours);
}

bool is_newer(const Json& live, const Json& ours) {
  if (annotation(live, kMigratingAnnotation) == definition_digest(ours)) return false;
  if (covers(live, ours)) return true;
  const auto their_release = labelled_release(live), our_release = labelled_release(ours);
  if (!their_release.empty() && !our_release.empty() && their_release != our_release) {
    return their_release > our_release;
  }
  const ApiAge their_api = latest_api(served_versions(live)), our_api = latest_api(version_names(ours));
  if (their_api > our_api) return true;
  if (latest_api(served_versions(ours)) > latest_api(version_names(live))) return false;
  return includes(lineage_of(live), definition_digest(ours)) && !is_written_as(live, ours);
}

Json as_successor(Json body, const Json& ours, const Json& live) {
  const std::string digest = definition_digest(ours);
  std::vector<std::string> lineage = lineage_of(live);
  std::erase(lineage, digest);
  lineage.push_back(digest);
  if (lineage.size() > kLongestLineage) lineage.erase(lineage.begin());

  const bool is_a_step = at(body, "spec.versions") != at(ours, "spec.versions");
  set_annotation(body, kLineageAnnotation, join(lineage, ","));
  if (is_a_step) set_annotation(body, kMigratingAnnotation, digest);
  make_at(body, "metadata.resourceVersion") =
      live.is_null() ? kOnlyIfAbsent : text_at(live, "metadata.resourceVersion");
  return body;
}

}  // namespace keelson::schema
