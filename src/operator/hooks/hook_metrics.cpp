#include "operator/hooks/hook_metrics.hpp"

#include <prometheus/check_names.h>
#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <algorithm>
#include <functional>
#include <limits>
#include <ranges>
#include <set>

#include "base/text.hpp"

namespace keelson::modules {
namespace {

using MetricAction = MetricOperation::Action;

const std::map<std::string_view, MetricAction> kMetricActions{{"add", MetricAction::Add},
                                                              {"set", MetricAction::Set},
                                                              {"observe", MetricAction::Observe},
                                                              {"expire", MetricAction::Expire}};

Result<void, std::string> read_metric_labels(MetricOperation& operation, const Json& labels) {
  if (!labels.is_null() && !labels.is_object()) return std::string{"`labels` must be a mapping"};
  for (const auto& entry : members_at(labels)) {
    const std::string name{entry.key()};
    if (!prometheus::CheckLabelName(name) || (name == "le" && operation.action == MetricAction::Observe)) {
      return format("\"{}\" cannot name a label", name);
    }
    if (!entry.value().is_string() && !entry.value().is_null())
      return format("the label {} must be text", name);
    operation.labels[name] = string_at(entry.value());
  }
  return {};
}

Result<void, std::string> read_buckets(MetricOperation& operation, const Json& buckets) {
  if (!operation.group.empty()) return std::string{"`observe` cannot have a group"};
  const std::string needed = "`observe` needs `buckets`, a list of numbers in rising order";
  if (!buckets.is_array()) return needed;
  for (const Json& bound : items_at(buckets)) {
    if (!bound.is_number()) return needed;
    operation.buckets.push_back(bound.to_number<double>());
  }
  if (std::ranges::adjacent_find(operation.buckets, std::greater_equal{}) != operation.buckets.end())
    return needed;
  return {};
}

Result<MetricOperation, std::string> read_metric(const Record& record) {
  const Json& written = record.value;
  if (!written.is_object()) return std::string{"a metric must be a JSON object"};
  const bool adds = !at(written, "add").is_null(), sets = !at(written, "set").is_null();
  if (adds && sets) return std::string{"it has both `add` and `set`"};
  const std::string_view verb = adds ? "add" : sets ? "set" : text_at(written, "action");
  if (!kMetricActions.contains(verb)) return std::string{"`action` must be add, set, observe or expire"};
  if (!at(written, "group").is_null() && !at(written, "group").is_string())
    return std::string{"`group` must be text"};
  MetricOperation operation{kMetricActions.at(verb), record.line, string_at(written, "name"),
                            string_at(written, "group")};
  if (operation.action == MetricAction::Expire) {
    if (operation.group.empty()) return std::string{"`expire` needs a `group`"};
    return operation;
  }
  if (operation.name.empty()) return format("`{}` needs a `name`", verb);
  if (!prometheus::CheckMetricName(operation.name))
    return format("\"{}\" cannot name a metric", operation.name);
  const std::string_view key = adds || sets ? verb : "value";
  if (!at(written, key).is_number()) return format("`{}` must be a number", key);
  operation.value = at(written, key).to_number<double>();
  if (operation.action == MetricAction::Add && operation.value < 0)
    return std::string{"a counter cannot go down"};
  if (auto read = read_metric_labels(operation, at(written, "labels")); !read) return read.error();
  if (operation.action != MetricAction::Observe) return operation;
  if (auto read = read_buckets(operation, at(written, "buckets")); !read) return read.error();
  return operation;
}

std::set<std::string> groups_named_by(const std::vector<MetricOperation>& operations) {
  std::set<std::string> groups;
  for (const MetricOperation& operation : operations) groups.insert(operation.group);
  groups.erase("");
  return groups;
}

std::string_view metric_type_in_words(MetricAction action) {
  return action == MetricAction::Add ? "counter" : action == MetricAction::Set ? "gauge" : "histogram";
}

}  // namespace

Result<std::vector<MetricOperation>, BadRecord> parse_metrics(std::string_view text) {
  const auto records = read_json_records(text);
  if (!records) return records.error();
  std::vector<MetricOperation> operations;
  for (const Record& record : *records) {
    auto operation = read_metric(record);
    if (!operation) return BadRecord{record.line, operation.error()};
    operations.push_back(std::move(*operation));
  }
  return operations;
}

Result<void, BadRecord> HookMetrics::take(const std::vector<MetricOperation>& operations,
                                          const std::string& module, const std::string& hook) {
  if (auto checked = check_types(operations); !checked) return checked;
  for (const std::string& group : groups_named_by(operations)) expire(group);
  for (const MetricOperation& operation : operations) {
    if (operation.action == MetricAction::Expire) {
      expire(operation.group);
      continue;
    }
    MetricLabels labels = operation.labels;
    labels["hook"] = hook;
    if (!module.empty()) labels["module"] = module;
    // To Prometheus, an empty label is an absent one.
    std::erase_if(labels, [](const auto& entry) { return entry.second.empty(); });
    record(operation, std::move(labels));
  }
  return {};
}

// A name has one type for as long as it has a series.
Result<void, BadRecord> HookMetrics::check_types(const std::vector<MetricOperation>& operations) const {
  const std::set<std::string> replaced = groups_named_by(operations);
  const auto stays = [&](const Series& series) { return !replaced.contains(series.group); };
  std::map<std::string, MetricAction> types;
  for (const auto& [name, family] : families_) {
    if (std::ranges::any_of(std::views::values(family.series), stays)) types[name] = family.action;
  }
  for (const MetricOperation& operation : operations) {
    if (operation.action == MetricAction::Expire) continue;
    const MetricAction type = types.try_emplace(operation.name, operation.action).first->second;
    if (type == operation.action) continue;
    return BadRecord{operation.line,
                     format("{} is a {} already", operation.name, metric_type_in_words(type))};
  }
  return {};
}

void HookMetrics::expire(const std::string& group) {
  for (auto& [name, family] : families_) {
    std::erase_if(family.series, [&](const auto& entry) { return entry.second.group == group; });
  }
  std::erase_if(families_, [](const auto& entry) { return entry.second.series.empty(); });
}

void HookMetrics::record(const MetricOperation& operation, MetricLabels labels) {
  Family& family = families_[operation.name];
  family.action = operation.action;
  Series& series = family.series[std::move(labels)];
  series.group = operation.group;
  series.value = operation.value + (operation.action == MetricAction::Set ? 0 : series.value);
  if (operation.action != MetricAction::Observe) return;
  if (series.buckets.empty()) {
    for (const double bound : operation.buckets) series.buckets[bound] = 0;
    series.buckets[std::numeric_limits<double>::infinity()] = 0;
  }
  for (auto& [bound, count] : series.buckets) count += operation.value <= bound ? 1 : 0;
}

std::string HookMetrics::text() const {
  std::vector<prometheus::MetricFamily> collected;
  for (const auto& [name, family] : families_) {
    prometheus::MetricFamily& out = collected.emplace_back();
    out.name = name;
    out.type = family.action == MetricAction::Add   ? prometheus::MetricType::Counter
               : family.action == MetricAction::Set ? prometheus::MetricType::Gauge
                                                    : prometheus::MetricType::Histogram;
    for (const auto& [labels, series] : family.series) {
      prometheus::ClientMetric& metric = out.metric.emplace_back();
      for (const auto& [label, value] : labels) metric.label.push_back({label, value});
      metric.counter.value = metric.gauge.value = metric.histogram.sample_sum = series.value;
      for (const auto& [bound, count] : series.buckets) {
        metric.histogram.bucket.push_back({count, bound});
        metric.histogram.sample_count = count;
      }
    }
  }
  return prometheus::TextSerializer{}.Serialize(collected);
}

}  // namespace keelson::modules
