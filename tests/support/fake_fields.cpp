#include "support/fake_fields.hpp"

#include <algorithm>
#include <array>
#include <boost/container/small_vector.hpp>
#include <set>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "support/fake_http.hpp"

namespace keelson::test::fake {
namespace {

// Its keys point into the objects of the write under way.
using FieldPath = boost::container::small_vector<std::string_view, 6>;
using FieldPaths = std::set<FieldPath>;

bool is_tracked(const FieldPath& path) {
  constexpr std::array<std::string_view, 4> kOwnedMetadata{"labels", "annotations", "finalizers",
                                                           "ownerReferences"};
  if (path[0] == "metadata") return path.size() > 1 && includes(kOwnedMetadata, path[1]);
  return path[0] != "apiVersion" && path[0] != "kind" && path[0] != "status";
}

FieldPath below(FieldPath path, std::string_view key) {
  path.emplace_back(key);
  return path;
}

void collect_leaves(const Json& value, const FieldPath& path, FieldPaths& leaves) {
  for (const auto& entry : members_at(value)) collect_leaves(entry.value(), below(path, entry.key()), leaves);
  if (members_at(value).empty() && !value.is_null() && !path.empty() && is_tracked(path)) leaves.insert(path);
}

FieldPaths leaves_of(const Json& object) {
  FieldPaths leaves;
  collect_leaves(object, {}, leaves);
  return leaves;
}

const Json& field_at(const Json& object, const FieldPath& path) {
  const Json* value = &object;
  for (const std::string_view key : path) value = &member(*value, key);
  return *value;
}

Json& make_member(Json& value, std::string_view key) {
  return (value.is_object() ? value.get_object() : value.emplace_object())[key];
}

Json& make_field(Json& object, const FieldPath& path) {
  Json* value = &object;
  for (const std::string_view key : path) value = &make_member(*value, key);
  return *value;
}

// Takes with it the maps that it leaves empty.
void erase_field(Json& object, FieldPath path) {
  while (!path.empty() && !field_at(object, path).is_null() && members_at(field_at(object, path)).empty()) {
    const std::string_view key = path.back();
    path.pop_back();
    make_field(object, path).as_object().erase(key);
  }
}

struct Owner {
  JsonObject entry;
  FieldPaths fields;

  bool is(const Writer& writer, std::string_view operation) const {
    return entry.at("manager") == writer.manager.c_str() && text_at(entry.at("operation")) == operation;
  }
};

using Owners = std::vector<Owner>;

void read_fields_v1(const Json& tree, const FieldPath& path, FieldPaths& fields) {
  bool is_leaf = true;
  for (const auto& entry : members_at(tree)) {
    if (!entry.key().starts_with("f:")) continue;
    is_leaf = false;
    read_fields_v1(entry.value(), below(path, std::string_view{entry.key()}.substr(2)), fields);
  }
  if (is_leaf && !path.empty()) fields.insert(path);
}

Owners read_owners(const Json& object) {
  Owners owners;
  for (const Json& entry : items_at(object, "metadata.managedFields")) {
    if (text_at(entry, "manager").empty()) continue;
    JsonObject& rest = owners.emplace_back().entry;
    for (const auto& field : members_at(entry)) {
      if (field.key() != "fieldsV1") rest.insert(field);
    }
    read_fields_v1(at(entry, "fieldsV1"), {}, owners.back().fields);
  }
  return owners;
}

void write_owners(Json& object, Owners owners) {
  JsonArray entries;
  for (Owner& owner : owners) {
    if (owner.fields.empty()) continue;
    Json tree;
    for (const FieldPath& path : owner.fields) {
      Json* node = &tree;
      for (const std::string_view key : path) node = &make_member(*node, std::string{"f:"}.append(key));
      node->emplace_object();
    }
    entries.emplace_back(std::move(owner.entry)).as_object()["fieldsV1"] = std::move(tree);
  }
  erase_at(object, "metadata.managedFields");
  if (!entries.empty()) make_at(object, "metadata.managedFields") = std::move(entries);
}

Owner& owner_for(Owners& owners, const Writer& writer, std::string_view operation) {
  for (Owner& owner : owners) {
    if (owner.is(writer, operation)) return owner;
  }
  owners.push_back({.entry = {{"manager", writer.manager},
                              {"operation", operation},
                              {"time", writer.time},
                              {"apiVersion", writer.api_version},
                              {"fieldsType", "FieldsV1"}}});
  return owners.back();
}

void touch(Owner& owner, const Writer& writer) {
  owner.entry["time"] = writer.time;
  owner.entry["apiVersion"] = writer.api_version;
}

// An empty map asks only that there be a map.
bool would_change(const Json& live, const Json& sent) {
  return sent.is_object() ? !live.is_object() : live != sent;
}

cluster::Response conflict_response(const JsonArray& causes) {
  std::vector<std::string> conflicts;
  for (const Json& cause : causes)
    conflicts.push_back(format("{}: {}", text_at(cause, "message"), text_at(cause, "field")));
  return status_response(
      409, format("Apply failed with {}: {}", count_of(causes.size(), "conflict"), join(conflicts, "\n")),
      "Conflict", causes);
}

}  // namespace

Result<Json, cluster::Response> apply_fields(const Json& live, const Json& sent, const Writer& writer) {
  Owners owners = read_owners(live);
  Owner& ours = owner_for(owners, writer, "Apply");
  const FieldPaths before = std::exchange(ours.fields, leaves_of(sent));

  Json merged = live;
  JsonArray conflicts;
  for (const FieldPath& path : ours.fields) {
    if (!would_change(field_at(live, path), field_at(sent, path))) continue;
    make_field(merged, path) = field_at(sent, path);
    for (Owner& other : owners) {
      if (&other == &ours || other.fields.erase(path) == 0) continue;
      conflicts.emplace_back(
          JsonObject{{"reason", "FieldManagerConflict"},
                     {"message", format("conflict with \"{}\"", text_at(other.entry["manager"]))},
                     {"field", "." + join({path.begin(), path.end()}, ".")}});
    }
  }
  if (!conflicts.empty() && !writer.force) return conflict_response(conflicts);

  for (const FieldPath& path : before) {
    const auto owns = [&](const Owner& owner) { return owner.fields.contains(path); };
    if (std::none_of(owners.begin(), owners.end(), owns)) erase_field(merged, path);
  }
  if (merged != live || before != ours.fields) touch(ours, writer);
  write_owners(merged, std::move(owners));
  return merged;
}

Json track_update(const Json& live, Json updated, const Writer& writer) {
  Owners owners = read_owners(items_at(updated, "metadata.managedFields").empty() ? live : updated);
  for (Owner& owner : owners) {
    std::erase_if(owner.fields, [&](const FieldPath& path) { return field_at(updated, path).is_null(); });
  }
  for (const FieldPath& path : leaves_of(updated)) {
    if (!would_change(field_at(live, path), field_at(updated, path))) continue;
    for (Owner& owner : owners) owner.fields.erase(path);
    Owner& ours = owner_for(owners, writer, "Update");
    ours.fields.insert(path);
    touch(ours, writer);
  }
  write_owners(updated, std::move(owners));
  return updated;
}

}  // namespace keelson::test::fake
