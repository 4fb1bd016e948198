#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "operator/config/layout.hpp"
#include "operator/hooks/crontab.hpp"

// What a hook prints for `--config`. All pure.
namespace keelson::modules {

inline constexpr std::string_view kMainQueue = "main";

// What `schedule` and `kubernetes` bindings have in common.
struct Binding {
  std::string name;
  std::string place;  // "kubernetes[2]", for errors.
  std::string queue{kMainQueue};
  std::string group;
  bool allow_failure = false;
  std::vector<std::size_t> snapshots;  // Which of the hook's `kubernetes` bindings it gets the snapshots of.
};

struct ScheduleBinding : Binding {
  Crontab crontab;
};

enum class WatchEvent { Added, Modified, Deleted };

std::string_view to_string(WatchEvent event);

struct KubernetesBinding : Binding {
  std::string api_version, kind;
  std::set<std::string> names, namespaces;      // Empty for all.
  std::string labels, fields;                   // Selectors, as the server takes them.
  std::optional<std::string> namespace_labels;  // It wins over `namespaces`.
  std::string jq_filter;
  std::set<WatchEvent> events;
  bool runs_on_synchronization = true;
  bool is_awaited = true;  // Whether beforeHelm or beforeAll waits for its synchronization.
  bool keeps_objects = true;
};

struct RateLimit {
  Duration interval{};  // Zero for no limit.
  long long burst = 1;
};

struct Hook {
  std::string file;                      // Relative to its module's folder.
  std::map<std::string, double> orders;  // By lifecycle binding.
  std::vector<ScheduleBinding> schedules;
  std::vector<KubernetesBinding> watches;
  RateLimit rate_limit;
  std::string stamp;  // Changes when its configuration does.

  bool has_queued_bindings() const { return !schedules.empty() || !watches.empty(); }
};

Result<Hook> parse_hook(const Module& module, const std::string& file, std::string_view config);

// Those with the lifecycle binding, in the order in which they run.
std::vector<Hook> hooks_for(std::vector<Hook> hooks, const std::string& binding);

}  // namespace keelson::modules
