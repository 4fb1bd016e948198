#include "operator/status/metrics.hpp"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include "base/text.hpp"

namespace keelson::modules {

std::string metrics_of(const Json& status) {
  prometheus::Registry registry;
  const auto gauges = [&](const std::string& name, const std::string& help) -> auto& {
    return prometheus::BuildGauge().Name("keelson_operator_" + name).Help(help).Register(registry);
  };
  const auto gauge = [&](const std::string& name, const std::string& help, std::size_t value) {
    gauges(name, help).Add({}).Set(static_cast<double>(value));
  };
  // `subject` is "step" or "hook": the first word of the name, and a label.
  const auto counter = [&](const std::string& subject, const std::string& field, const std::string& help) {
    auto& family = prometheus::BuildCounter()
                       .Name(format("keelson_operator_{}_{}_total", subject, field))
                       .Help(help)
                       .Register(registry);
    for (const Json& total : items_at(status, subject == "step" ? "totals" : "hooks")) {
      family.Add({{subject, string_at(total, subject)}, {"module", string_at(total, "module")}})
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
  auto& lengths = gauges("queue_length", "Binding contexts in each queue");
  for (const Json& queue : items_at(status, "queues")) {
    lengths.Add({{"queue", string_at(queue, "name")}}).Set(at(queue, "length").to_number<double>());
  }
  counter("step", "runs", "Steps that ran to their end");
  counter("step", "failures", "Steps that failed");
  counter("step", "seconds", "Time that steps took");
  counter("hook", "runs", "Runs of hooks for schedule and kubernetes bindings");
  counter("hook", "failures", "Such runs that failed");
  counter("hook", "seconds", "Time that such runs took");
  return prometheus::TextSerializer{}.Serialize(registry.Collect());
}

}  // namespace keelson::modules
