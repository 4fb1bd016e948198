#include "ownership/added_fields.hpp"

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include "base/text.hpp"
#include "manifest/lifecycle.hpp"
#include "manifest/list_steps.hpp"

namespace keelson::ownership {
namespace {

constexpr std::size_t kMostNamesOfAField = 3;

std::string path_along(const std::string& path, std::string_view step) {
  if (step.starts_with("f:")) return path_to_key(path, step.substr(2));
  return path_to_item(path, text_at(parse_json(step.substr(2)).value_or(nullptr), "name"));
}

// An `env` that is new is best known by its entries.
std::vector<std::string> names_within(const Json& fields, const std::string& path) {
  std::vector<std::string> names;
  if (path.ends_with(']')) return {path};
  for (const auto& child : members_at(fields)) {
    if (child.key() == ".") continue;
    for (std::string& name : names_within(child.value(), path_along(path, child.key())))
      names.push_back(std::move(name));
  }
  return names.empty() || names.size() > kMostNamesOfAField ? std::vector{path} : names;
}

const Json& wanted_along(const Json& wanted, std::string_view step) {
  if (step.starts_with("f:")) return member(wanted, step.substr(2));
  const Json fields = JsonObject{{step, JsonObject{}}};
  for (const Json& item : items_at(wanted)) {
    if (!step_to_item(fields, item).empty()) return item;
  }
  static const Json kAbsent;
  return kAbsent;
}

// Walks one person's fieldsV1 tree beside the manifest.
class AdditionFinder {
 public:
  AdditionFinder(const Json& live, const std::vector<ExternalField>& external)
      : live_(live), external_(external) {
    for (const Json& entry : managed_entries(live)) {
      if (!is_by_hand(entry)) merge_fields(others_, at(entry, "fieldsV1"));
    }
  }

  std::vector<AddedField> find(const Json& entry, const Json& manifest) {
    manager_ = string_at(entry, "manager");
    visit(at(entry, "fieldsV1"), manifest, "");
    return std::exchange(found_, {});
  }

 private:
  // True if all of the field was added.
  bool visit(const Json& fields, const Json& wanted, const std::string& shown) {
    if (is_exempt(shown)) return false;
    const std::size_t found_before = found_.size();
    const bool is_leaf = members_at(fields).empty();
    // Without ".", the map or list was there before, and may hold what nobody owns.
    bool is_added = is_leaf ? !path_.empty() && !is_gone(shown) : members_at(fields).contains(".");
    for (const auto& child : members_at(fields)) {
      if (child.key() == ".") continue;
      path_.emplace_back(child.key());
      const bool is_child_added =
          visit(child.value(), wanted_along(wanted, child.key()), path_along(shown, child.key()));
      is_added = is_added && is_child_added;
      path_.pop_back();
    }
    if (!is_added || !wanted.is_null() || !fields_at(others_, path_).is_null()) return false;
    found_.resize(found_before);
    found_.push_back({path_, manager_, names_within(fields, shown)});
    return true;
  }

  bool is_exempt(const std::string& shown) const {
    constexpr std::array kFields{"status", "stringData", "metadata.finalizers", "metadata.ownerReferences"};
    constexpr std::array kAnnotations{"f:kubectl.kubernetes.io/restartedAt", "f:kubernetes.io/change-cause",
                                      "f:kubectl.kubernetes.io/last-applied-configuration"};
    return includes(kFields, shown) || (!path_.empty() && includes(kAnnotations, path_.back())) ||
           std::ranges::count(external_, path_, &ExternalField::path) > 0 || is_keep_mark();
  }

  bool is_keep_mark() const {
    const Json* value = path_.size() == 3 && path_[0] == "f:metadata" ? find_field(live_, path_) : nullptr;
    if (value == nullptr) return false;
    Json marked;
    make_at(marked, "metadata." + path_[1].substr(2)).emplace_object()[path_[2].substr(2)] = *value;
    return keep_mark(marked, Removal::Prune) || keep_mark(marked, Removal::Uninstall);
  }

  // Whoever made a map or a list goes on owning it after an apply has taken all that it held.
  bool is_gone(const std::string& shown) const {
    if (shown == "data" || shown == "binaryData") return true;
    return find_field(live_, {path_.front()}) != nullptr && find_field(live_, path_) == nullptr;
  }

  const Json& live_;
  const std::vector<ExternalField>& external_;
  Json others_;
  std::string manager_;
  FieldPath path_;
  std::vector<AddedField> found_;
};

}  // namespace

// `kubectl create` is how people hand in values that no manifest holds.
bool is_by_hand(const Json& entry) {
  const std::string_view manager = text_at(entry, "manager");
  return (manager == "kubectl" || manager.starts_with("kubectl-")) && manager != "kubectl-create" &&
         text_at(entry, "subresource") != "status";
}

bool is_scaled_by_controller(const Json& live) {
  return std::ranges::any_of(managed_entries(live), [](const Json& entry) {
    return text_at(entry, "subresource") == "scale" && !is_by_hand(entry);
  });
}

std::vector<AddedField> added_fields(const Json& manifest, const Json& live,
                                     const std::vector<ExternalField>& external) {
  std::vector<AddedField> added;
  if (std::ranges::none_of(managed_entries(live), is_by_hand) || handling_of(manifest) != Handling::Apply)
    return added;
  AdditionFinder finder{live, external};
  for (const Json& entry : managed_entries(live)) {
    if (!is_by_hand(entry)) continue;
    for (AddedField& field : finder.find(entry, manifest)) added.push_back(std::move(field));
  }
  return added;
}

JsonArray take_added_fields(const Json& live, const std::vector<AddedField>& added,
                            std::string_view manager) {
  Json taken = JsonObject{};
  JsonArray entries;
  for (Json entry : managed_entries(live)) {
    for (const AddedField& field : added) {
      Json fields = fields_at(at(entry, "fieldsV1"), field.path);
      if (fields.is_null() || !is_by_hand(entry)) continue;
      for (const auto& step : std::views::reverse(field.path)) fields = JsonObject{{step, std::move(fields)}};
      merge_fields(taken, fields);
      erase_fields(make_at(entry, "fieldsV1"), field.path);
    }
    entries.push_back(std::move(entry));
  }
  // As an entry of the manager's own, they are inherited like any that a merge patch has left.
  entries.emplace_back(
      JsonObject{{"manager", manager}, {"operation", "Update"}, {"fieldsV1", std::move(taken)}});
  Json handed = JsonObject{{"apiVersion", at(live, "apiVersion")}, {"kind", at(live, "kind")}};
  make_at(handed, "metadata.managedFields") = entries;
  return upgrade_managed_fields(handed, manager).value_or(entries);
}

Json without_added_fields(Json object, const std::vector<AddedField>& added) {
  for (const AddedField& field : added) erase_field(object, field.path);
  return object;
}

}  // namespace keelson::ownership
