#include "report/diff_overview.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "base/json.hpp"
#include "base/text.hpp"
#include "report/printable.hpp"
#include "report/table.hpp"

namespace keelson::report {
namespace {

constexpr std::size_t kFieldWidth = 36, kValueWidth = 30;

struct FieldGroup {
  std::string field;
  const FieldChange* example = nullptr;
  std::set<std::pair<std::string_view, std::string_view>> values;
  std::set<ObjectKey> objects;
  std::size_t rank = 0;
};

// A CRD's new version changes its schema in dozens of places, which count as one here.
constexpr std::string_view kSchema = "openAPIV3Schema";

// Its last step, by which people know it: "image", "replicas", "env[name=DEBUG].value", "data.mode".
std::string short_name(std::string_view path) {
  if (contains(path, kSchema)) return std::string{kSchema};
  for (const std::string_view prefix : {"spec.", "jobTemplate.spec.", "template.", "spec.", "metadata."}) {
    if (path.starts_with(prefix)) path.remove_prefix(prefix.size());
  }
  const bool is_in_container = path.starts_with("containers[") || path.starts_with("initContainers[");
  const std::size_t end = path.find("].");
  return std::string{is_in_container && end != std::string_view::npos ? path.substr(end + 2) : path};
}

// A new chart version changes a label on everything, which says little.
std::size_t rank_of(std::string_view field) {
  if (field == "image" || field == "replicas") return 0;
  if (field == kSchema) return 2;
  return field.starts_with("labels") || field.starts_with("annotations") ? 3 : 1;
}

// The end of a field's path, or of an image's name, is what tells two of them apart.
std::string fit_end(std::string_view line, std::size_t columns, std::string_view separators) {
  std::string end{line};
  for (std::size_t cut = line.find_first_of(separators); display_width(end) > columns && cut != line.npos;
       cut = line.find_first_of(separators, cut + 1))
    end = format("...{}", line.substr(line[cut] == '.' ? cut + 1 : cut));
  return fit(end, columns);
}

std::string value_cell(const std::string& json) {
  if (json.empty()) return "-";
  const Json value = parse_json(json).value_or(nullptr);
  if (value.is_structured()) return value.is_array() ? "[...]" : "{...}";
  if (contains(text_at(value), "\n")) return "(text)";
  const std::string text =
      printable_line(value.is_string() && !text_at(value).empty() ? string_at(value) : json);
  return fit_end(text, kValueWidth, "/:");
}

std::vector<FieldGroup> group_fields(const std::vector<Difference>& differences, bool by_value) {
  std::map<std::tuple<std::string, std::string_view, std::string_view>, FieldGroup> groups;
  for (const Difference& difference : differences) {
    if (difference.before.empty() || difference.after.empty() || difference.change.action == Action::Created)
      continue;
    for (const FieldChange& change : difference.fields) {
      const std::string field = short_name(change.path);
      const bool is_apart = by_value && rank_of(field) < 2;
      FieldGroup& group = is_apart ? groups[{field, change.before, change.after}] : groups[{field, {}, {}}];
      if (group.example == nullptr) group = {.field = field, .example = &change, .rank = rank_of(field)};
      group.values.emplace(change.before, change.after);
      group.objects.insert(difference.change.object);
    }
  }
  std::vector<FieldGroup> sorted;
  sorted.reserve(groups.size());
  for (auto& [key, group] : groups) sorted.push_back(std::move(group));
  std::ranges::stable_sort(sorted, {}, &FieldGroup::rank);
  return sorted;
}

}  // namespace

std::string render_changed_fields(const std::vector<Difference>& differences, std::size_t most_rows) {
  std::vector<FieldGroup> groups = group_fields(differences, true);
  if (groups.size() > most_rows) groups = group_fields(differences, false);
  if (groups.empty()) return "";
  std::vector<Row> rows{{"FIELD", "FROM", "TO", "IN"}};
  for (std::size_t i = 0; i < std::min(groups.size(), most_rows); ++i) {
    const FieldGroup& group = groups[i];
    const std::size_t objects = group.objects.size();
    const auto cell = [&](const std::string& json) {
      return group.field == kSchema ? "{...}" : value_cell(json);
    };
    rows.push_back(
        {fit_end(printable_line(group.field), kFieldWidth, "."), cell(group.example->before),
         cell(group.example->after),
         objects == 1
             ? fit(printable_line(to_string(*group.objects.begin())), 2 * kValueWidth)
             : count_of(objects, "object") +
                   (group.values.size() > 1 && group.field != kSchema ? ", with other values too" : "")});
  }
  const std::size_t rest = groups.size() - (rows.size() - 1);
  return render_table(std::move(rows)) + (rest == 0 ? "" : format("and {}\n", count_of(rest, "more field")));
}

}  // namespace keelson::report
