#include "operator/status/metrics.hpp"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

namespace keelson::modules {

std::string metrics_of(const Json& status) {
  prometheus::Registry registry;
  const auto gauges = [&](const std::string& name, const std::string& help) -> auto& {
    return prometheus::BuildGauge().Name("keelson_operator_" + name).Help(help).Register(registry);
  };
  const auto gauge = [&](const std::string& name, const std::string& help, std::size_t value) {
    gauges(name, help).Add({}).Set(static_cast<double>(value));
  };
  const auto counter = [&](const std::string& name, const std::string& help, std::string_view field) {
    auto& family = prometheus::BuildCounter().Name("keelson_operator_" + name).Help(help).Register(registry);
    for (const Json& total : items_at(status, "totals")) {
      family.Add({{"step", string_at(total, "step")}, {"module", string_at(total, "module")}})
          .Increment(at(total, field).to_number<double>());
    }
  };
  gauge("leader", "Whether this replica leads", text_at(status, "role") == "leader" ? 1 : 0);
  gauge("converged", "Whether nothing is left to do", bool_at(status, "converged") == true ? 1 : 0);
  gauge("pending_steps", "Steps that are left to do", items_at(status, "work").size());
  gauge("errors", "Errors that still stand", items_at(status, "errors").size());
  auto& states = gauges("module_state", "The state that each module is in");
  for (const Json& module : items_at(status, "modules")) {
    states.Add({{"module", string_at(module, "name")}, {"state", string_at(module, "state")}}).Set(1);
  }
  counter("step_runs_total", "Steps that ran to their end", "runs");
  counter("step_failures_total", "Steps that failed", "failures");
  counter("step_seconds_total", "Time that steps took", "seconds");
  return prometheus::TextSerializer{}.Serialize(registry.Collect());
}

}  // namespace keelson::modules
