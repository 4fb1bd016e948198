#include "cli/commands/inspection.hpp"

#include "cli/signals.hpp"
#include "report/diagnostics.hpp"

namespace keelson::cli {

Flags inspection_flags(OperationFlags& flags) {
  Flags all = operation_flags(flags);
  std::ranges::find(all, "output", &Flag::name)->choices = {"text", "json"};
  std::ranges::find(all, "namespace", &Flag::name)->help = "The namespace of the app's record";
  std::erase_if(all, [](const Flag& flag) { return flag.name == "trace"; });
  return all;
}

int run_inspection(const OperationFlags& flags,
                   const std::function<Result<int>(Client&, const Control&, const report::Console&)>& work) {
  const Interrupts interrupts;
  auto client = Client::connect(flags.connection);
  const Control control{.stop = interrupts.token(), .started = flags.started};
  const Result<int> code = client ? work(*client, control, report::standard_console()) : client.error();
  if (!code) report::print({code.error()}, flags.output.options());
  return code.value_or(kFailure);
}

}  // namespace keelson::cli
