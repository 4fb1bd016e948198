#include "schema/prepare.hpp"

#include <algorithm>
#include <cctype>
#include <cstddef>
#include <map>
#include <string>
#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "manifest/hooks.hpp"
#include "manifest/kinds.hpp"
#include "schema/convert.hpp"
#include "schema/normalise.hpp"
#include "schema/prepare_limits.hpp"

namespace keelson::schema {
namespace {

// Only the path: the values may be a Secret's.
std::string first_differing_path(const Json& left, const Json& right) {
  if (left.is_array() && right.is_array() && items_at(left).size() == items_at(right).size()) {
    for (std::size_t i = 0; i < items_at(left).size(); ++i) {
      if (left.at(i) != right.at(i))
        return format("[{}]{}", i, first_differing_path(left.at(i), right.at(i)));
    }
  }
  if (!left.is_object() || !right.is_object()) return "";
  for (const Json* side : {&left, &right}) {
    for (const auto& entry : side->get_object()) {
      const std::string_view key = entry.key();
      if (member(left, key) == member(right, key)) continue;
      return format(".{}{}", key, first_differing_path(member(left, key), member(right, key)));
    }
  }
  return "";
}

// `{password:hunter2}` is a key to YAML.
std::string without_stray_value(std::string path) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.';
  };
  const auto odd = std::ranges::find_if_not(path, is_plain);
  if (odd != path.end() && !path.starts_with(".metadata.")) path.replace(odd + 1, path.end(), "***");
  return path;
}

Diagnostic defined_twice(const Object& first, const Object& second) {
  Diagnostic problem{.code = "duplicate-object",
                     .message = format("{} is defined twice, differently", to_string(second.key)),
                     .where = second.where,
                     .help = "remove one, or give it another name"};
  if (!first.where.file.empty()) {
    problem.notes.push_back(format("the other is at {}:{}", first.where.file, first.where.line));
  }
  if (std::string path = first_differing_path(first.body, second.body); !path.empty()) {
    if (second.key == kinds::kSecret) path = without_stray_value(std::move(path));
    problem.notes.push_back(format("they first differ in {}", path.substr(1)));
  }
  return problem;
}

// A server that has the kind, but in neither version, is better reported as lacking the one that was asked
// for.
bool needs_conversion(const Object& object, const Catalog& served) {
  if (served.find(object) != nullptr) return false;
  const auto removal = removal_of(object);
  if (!removal || removal->replacement.empty()) return removal.has_value();
  const GroupKind kind{std::string{group_of(removal->replacement)}, object.key.kind};
  return served.find(kind) == nullptr || served.find(kind, version_of(removal->replacement)) != nullptr;
}

class Preparation {
 public:
  Preparation(Objects objects, const Catalog& served, const DefinitionLookup& lookup)
      : lookup_(lookup), prepared_{.catalog = served} {
    for (Object& object : objects) {
      if (!needs_conversion(object, served) || converted(object)) objects_.push_back(std::move(object));
    }
    for (const Object& object : objects_) {
      if (object.key == kinds::kCrd) learn_kind(object);
    }
  }

  Prepared finish(std::string_view default_ns) {
    for (Object& object : objects_) {
      settle_namespace(object, prepared_.catalog, default_ns);
      report(normalise(object, definition_of(object)));
      report(check_limits(object));
    }
    keep_distinct();
    return std::move(prepared_);
  }

 private:
  void report(Diagnostics found) { append(prepared_.diagnostics, std::move(found)); }

  // What is refused leaves the bundle, so that it is not reported again as a missing kind.
  bool converted(Object& object) {
    return prepared_.diagnostics.emplace_back(convert(object)).severity != Severity::Error;
  }

  void learn_kind(const Object& crd) {
    const Json* body = &crd.body;
    if (removal_of(crd)) {
      Object current = crd;  // The server still takes the old form, but we read only the new.
      convert(current);
      body = &(other_definitions_[kind_defined_by(crd.body)] = std::move(current.body));
    }
    prepared_.catalog.define(*body);
    definitions_[kind_defined_by(*body)] = body;
  }

  const Json& definition_of(const Object& object) {
    const GroupKind kind = object.key.group_kind();
    if (const auto known = definitions_.find(kind); known != definitions_.end()) return *known->second;
    const Resource* resource = prepared_.catalog.find(object);
    if (!lookup_ || resource == nullptr || !wants_definition(object)) return no_definition_;
    return *(definitions_[kind] = &(other_definitions_[kind] = lookup_(*resource)));
  }

  void keep_distinct() {
    // Hooks for different moments may share a name.
    std::map<std::pair<ObjectKey, std::string>, std::size_t> positions;
    for (Object& object : objects_) {
      const auto moments =
          format("{}{}", annotation(object.body, kArgoHook), annotation(object.body, kHelmHook));
      const auto [first, is_new] = positions.try_emplace({object.key, moments}, prepared_.objects.size());
      if (is_new || object.key.name.empty()) {
        prepared_.objects.push_back(std::move(object));
      } else if (const Object& earlier = prepared_.objects[first->second]; earlier.body != object.body) {
        prepared_.diagnostics.push_back(defined_twice(earlier, object));
      }
    }
  }

  Objects objects_;
  const DefinitionLookup& lookup_;
  Prepared prepared_;
  std::map<GroupKind, const Json*> definitions_;  // Into objects_ or other_definitions_.
  std::map<GroupKind, Json> other_definitions_;
  Json no_definition_;
};

}  // namespace

void settle_namespace(Object& object, const Catalog& catalog, std::string_view default_ns) {
  const Resource* resource = catalog.find(object.key.group_kind());
  if (resource != nullptr && !resource->namespaced) {
    object.set_namespace("");
  } else if (object.key.ns.empty()) {
    object.set_namespace(default_ns);
  }
}

Prepared prepare(Objects objects, const Catalog& served, std::string_view default_ns,
                 const DefinitionLookup& lookup) {
  return Preparation{std::move(objects), served, lookup}.finish(default_ns);
}

}  // namespace keelson::schema
