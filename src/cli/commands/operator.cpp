#include <algorithm>
#include <memory>

#include "base/tasks.hpp"
#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/flags/shared_flags.hpp"
#include "operator/jq/subprocess.hpp"
#include "operator/operator.hpp"
#include "operator/status/server.hpp"
#include "operator/status/status.hpp"
#include "os/signals.hpp"
#include "ownership/app_id.hpp"
#include "report/diagnostics.hpp"
#include "report/json_forms.hpp"

namespace keelson::cli {
namespace {

struct OperatorFlags {
  modules::Options options;
  std::string modules, global_hooks;
  std::string listen = to_string(modules::Address{});
  std::string output = "text";
  std::string jq_socket;
};

// addon-operator's images set these, in one spelling or the other.
std::string flag_or_variable(const std::string& flag, const std::string& variable) {
  if (!flag.empty()) return flag;
  return os::environment("ADDON_OPERATOR_" + variable).value_or(os::environment(variable).value_or(""));
}

// Hooks run in folders of their own. Links stay, since swapping one is how a folder is updated at once.
os::Path whole_path(std::string_view path) {
  const os::Path whole = std::filesystem::absolute(path).lexically_normal();
  return whole.has_filename() ? whole : whole.parent_path();
}

Result<> resolve_address(OperatorFlags& flags) {
  const auto address = modules::parse_address(flags.listen);
  if (!address) return misuse(format("--listen takes HOST:PORT or :PORT, not \"{}\"", flags.listen));
  flags.options.listen = *address;
  return {};
}

Result<> resolve_folders(OperatorFlags& flags) {
  modules::Options& options = flags.options;
  const std::string folders = flag_or_variable(flags.modules, "MODULES_DIR");
  for (const std::string_view folder : split(folders, ':')) {
    if (!folder.empty()) options.modules.push_back(whole_path(folder));
  }
  if (options.modules.empty()) return misuse("--modules is required");
  const std::string global_hooks = flag_or_variable(flags.global_hooks, "GLOBAL_HOOKS_DIR");
  const os::Path beside = options.modules.front().parent_path() / "global-hooks";
  if (std::error_code ignored; std::filesystem::exists(beside, ignored)) options.global_hooks = beside;
  if (!global_hooks.empty()) options.global_hooks = whole_path(global_hooks);
  std::string& kubeconfig = options.connection.kubeconfig;
  if (!kubeconfig.empty()) kubeconfig = whole_path(kubeconfig);
  return {};
}

Result<> resolve_operator_flags(OperatorFlags& flags) {
  if (!flags.jq_socket.empty()) return {};
  const modules::Options& options = flags.options;
  if (options.hook_timeout <= 0s) return misuse("--hook-timeout must be more than zero");
  // Both become parts of a label's key.
  if (const auto home = ownership::make_app_id(options.ns.empty() ? "default" : options.ns, "any"); !home) {
    return misuse(home.error().message, home.error().help);
  }
  std::string undotted = options.config_map;
  std::ranges::replace(undotted, '.', '-');
  if (!ownership::make_app_id(undotted, "any")) {
    return misuse(format("\"{}\" cannot name the operator's ConfigMap", options.config_map),
                  "use up to 63 lowercase letters, digits, and inner hyphens or dots");
  }
  if (auto settled = resolve_address(flags); !settled) return settled;
  return resolve_folders(flags);
}

int run_operator(const OperatorFlags& flags) {
  if (!flags.jq_socket.empty()) return modules::serve_jq(flags.jq_socket) ? kSuccess : kFailure;
  os::Runtime runtime;
  os::Signals signals{runtime};
  const report::Console console = report::standard_console();
  const Work until_asked_to_stop = [&] { signals.wait(); };
  const Work operate = [&] { modules::operate(runtime, flags.options, console.err); };
  return first_of(runtime.loop(), {until_asked_to_stop, operate}) == 0 ? kSuccess : kFailure;
}

int show_operator_status(const OperatorFlags& flags) {
  os::Runtime runtime;
  const auto status = modules::fetch_status(runtime, flags.options.listen);
  if (!status) {
    report::print({status.error()});
    return kFailure;
  }
  report::standard_console().out.write(flags.output == "json" ? report::json_document(*status)
                                                              : modules::render_status(*status));
  return kSuccess;
}

Command operator_status_command() {
  auto flags = std::make_shared<OperatorFlags>();
  return {.name = "status",
          .summary = "Show a running operator's modules, what is waiting, and its errors",
          .examples = {{"Ask the operator on this machine, or in this Pod", "keelson operator status"}},
          .flags = {{.name = "listen",
                     .value_name = "ADDR",
                     .help = "Where the operator listens",
                     .target = &flags->listen},
                    {.name = "output",
                     .letter = 'o',
                     .help = "The format",
                     .target = &flags->output,
                     .choices = {"text", "json"}}},
          .validate = [flags] { return resolve_address(*flags); },
          .run = [flags] { return show_operator_status(*flags); }};
}

}  // namespace

Command operator_command() {
  auto flags = std::make_shared<OperatorFlags>();
  modules::Options& options = flags->options;
  Command command{
      .name = "operator",
      .summary = "Keep a folder of modules installed",
      .description =
          "Reads modules in addon-operator's layout, establishes the CRDs of all that are enabled, then "
          "installs each as a named app. It follows the folder and a ConfigMap, and restores what is deleted "
          "or edited. Hooks may run on a schedule, or watch the cluster. A Helm release of a module's name "
          "is taken over.",
      .examples = {{"Run the modules in a folder", "keelson operator --modules modules/ -n platform"}},
      .flags = {{.name = "modules",
                 .value_name = "DIR",
                 .help = "The modules folder, or several with colons between; else $MODULES_DIR",
                 .target = &flags->modules,
                 .instead_of_two = "give it once, with colons between the folders"},
                {.name = "global-hooks",
                 .value_name = "DIR",
                 .help = "Else $GLOBAL_HOOKS_DIR, or global-hooks beside the modules folder",
                 .target = &flags->global_hooks,
                 .instead_of_two = "put all global hooks in one folder"},
                namespace_flag(options.ns),
                {.name = "config-map",
                 .value_name = "NAME",
                 .help = "The ConfigMap that enables and configures modules",
                 .target = &options.config_map,
                 .instead_of_two = "configure all modules in one ConfigMap"},
                {.name = "listen",
                 .value_name = "ADDR",
                 .help = "Where to serve /healthz, /readyz, /metrics and /status",
                 .target = &flags->listen},
                {.name = "hook-timeout",
                 .help = "The limit on one hook or `enabled` script",
                 .target = &options.hook_timeout},
                {.name = "timeout",
                 .help = "The limit on applying or removing one module; 0 for none",
                 .target = &options.timeout},
                {.name = std::string{modules::kServeJqFlag},
                 .value_name = "PATH",
                 .help = "How the operator starts the process that runs jq programs",
                 .target = &flags->jq_socket,
                 .hidden = true}},
      .validate = [flags] { return resolve_operator_flags(*flags); },
      .run = [flags] { return run_operator(*flags); },
      .subcommands = {operator_status_command()}};
  command.add(connection_flags(options.connection));
  return command;
}

}  // namespace keelson::cli
