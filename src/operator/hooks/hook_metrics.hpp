#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "operator/hooks/records.hpp"

// What hooks write to $METRICS_PATH. All pure.
namespace keelson::modules {

inline constexpr std::string_view kMetricsVariable = "METRICS_PATH";

using MetricLabels = std::map<std::string, std::string>;

struct MetricOperation {
  enum class Action { Add, Set, Observe, Expire };

  Action action = Action::Set;
  int line = 1;
  std::string name, group;
  double value = 0;
  MetricLabels labels;
  std::vector<double> buckets;
};

Result<std::vector<MetricOperation>, BadRecord> parse_metrics(std::string_view text);

class HookMetrics {
 public:
  // Takes all of one run's operations, or none. `module` is empty for a global hook.
  Result<void, BadRecord> take(const std::vector<MetricOperation>& operations, const std::string& module,
                               const std::string& hook);

  // In Prometheus's text format.
  std::string text() const;

 private:
  struct Series {
    std::string group;
    double value = 0;                         // For a histogram, the sum.
    std::map<double, std::uint64_t> buckets;  // Cumulative, by upper bound.
  };

  struct Family {
    MetricOperation::Action action = MetricOperation::Action::Set;
    std::map<MetricLabels, Series> series;
  };

  Result<void, BadRecord> check_types(const std::vector<MetricOperation>& operations) const;
  void expire(const std::string& group);
  void record(const MetricOperation& operation, MetricLabels labels);

  std::map<std::string, Family> families_;
};

}  // namespace keelson::modules
