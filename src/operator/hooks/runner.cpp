#include "operator/hooks/runner.hpp"

#include <csignal>

#include "base/tasks.hpp"
#include "base/text.hpp"
#include "os/process.hpp"

namespace keelson::modules {
namespace {

constexpr std::size_t kMostOutput = 16 * os::kMebibyte;

// Files that a program gets, each by the variable that holds its path.
using HookFiles = std::map<std::string_view, std::string>;

constexpr std::string_view kValuesVariable = "VALUES_JSON_PATCH_PATH";
constexpr std::string_view kConfigValuesVariable = "CONFIG_VALUES_JSON_PATCH_PATH";

Diagnostic hook_failed(const Module& module, const std::string& file, std::string_view how) {
  return {.code = "hook-failed", .message = format("{} {}", file, how), .where = {module.folder / file}};
}

HookFiles values_files(const HookInput& input) {
  return {{"VALUES_PATH", to_json(input.values)}, {"CONFIG_VALUES_PATH", to_json(input.config_values)}};
}

Result<HookOutput> read_output(const HookFiles& left, const Module& module, const std::string& hook) {
  auto values = parse_patch(left.at(kValuesVariable), module.key, hook);
  if (!values) return values.error();
  auto config_values = parse_patch(left.at(kConfigValuesVariable), module.key, hook);
  if (!config_values) return config_values.error();
  auto objects = parse_object_operations(left.at(kObjectsVariable));
  if (!objects) return explain(objects.error(), kObjectsVariable, hook);
  auto metrics = parse_metrics(left.at(kMetricsVariable));
  if (!metrics) return explain(metrics.error(), kMetricsVariable, hook);
  return HookOutput{std::move(*values), std::move(*config_values), std::move(*objects), std::move(*metrics)};
}

class ProcessHookRunner final : public HookRunner {
 public:
  ProcessHookRunner(os::Runtime& runtime, const Options& options, Journal& journal)
      : runtime_(runtime), options_(options), journal_(journal) {}

  Result<std::vector<Hook>> discover(const Module& module) override {
    std::vector<Hook> hooks;
    for (const std::string& file : module.hooks) {
      const auto config = execute(module, file, {.arguments = {"--config"}});
      if (!config) return config.error();
      auto hook = parse_hook(module, file, *config);
      if (!hook) return hook.error();
      hooks.push_back(std::move(*hook));
    }
    return hooks;
  }

  Result<HookOutput> run(const Module& module, const Hook& hook, std::string contexts,
                         const HookInput& input) override {
    HookFiles inputs = values_files(input);
    inputs["BINDING_CONTEXT_PATH"] = std::move(contexts);
    const auto left =
        execute_with_files(module, hook.file, std::move(inputs),
                           {kValuesVariable, kConfigValuesVariable, kObjectsVariable, kMetricsVariable});
    if (!left) return left.error();
    auto output = read_output(*left, module, hook.file);
    if (!output) output.error().where = {module.folder / hook.file};
    return output;
  }

  Result<EnabledResult> run_enabled_script(const Module& module, const HookInput& input) override {
    const auto left = execute_with_files(module, "enabled", values_files(input),
                                         {"MODULE_ENABLED_RESULT", "MODULE_ENABLED_REASON"});
    if (!left) return left.error();
    const std::string_view result = trim(left->at("MODULE_ENABLED_RESULT"));
    if (result != "true" && result != "false") {
      return hook_failed(module, "enabled", "must write true or false to the file $MODULE_ENABLED_RESULT");
    }
    return EnabledResult{result == "true", std::string{trim(left->at("MODULE_ENABLED_REASON"))}};
  }

 private:
  void log_output(const Module& module, const std::string& file, std::string_view text) {
    for (const std::string_view line : split(text, '\n')) {
      if (!trim(line).empty()) journal_.info(line, {{"module", module.name}, {"hook", file}});
    }
  }

  // Gives its standard output. Its children end with it if it is cut short.
  Result<std::string> execute(const Module& module, const std::string& file, os::Command command) {
    command.program = module.folder / file;
    command.directory = (module.folder / file).parent_path();
    command.capture_limit = kMostOutput;
    command.die_with_parent = command.own_process_group = true;
    if (const std::string& kubeconfig = options_.connection.kubeconfig; !kubeconfig.empty()) {
      command.environment["KUBECONFIG"] = kubeconfig;
    }
    auto child = os::Child::start(runtime_, command);
    if (!child) return child.error();
    const Duration limit = options_.hook_timeout;
    const bool in_time = within(runtime_.loop(), limit, [&] { child->wait(); });
    if (!in_time) child->signal(SIGKILL);
    const os::Exit& exit = child->wait();
    log_output(module, file, exit.err);
    if (in_time && exit.succeeded()) return exit.out;
    log_output(module, file, exit.out);
    if (in_time) return hook_failed(module, file, to_string(exit));
    return Diagnostic{.code = "hook-timeout",
                      .message = format("{} was killed after {}", file, format_duration(limit)),
                      .where = {module.folder / file},
                      .help = "--hook-timeout sets the limit"};
  }

  // Gives the outputs as the program left them.
  Result<HookFiles> execute_with_files(const Module& module, const std::string& file, HookFiles inputs,
                                       const std::vector<std::string_view>& outputs) {
    const auto folder = os::TemporaryFolder::create("keelson-hook");
    if (!folder) return folder.error();
    for (const std::string_view variable : outputs) inputs[variable];
    os::Command command;
    for (const auto& [variable, text] : inputs) {
      command.environment[std::string{variable}] = folder->path() / variable;
      if (auto written = os::write_file(folder->path() / variable, text); !written) return written.error();
    }
    inputs.clear();
    const auto printed = execute(module, file, std::move(command));
    if (!printed) return printed.error();
    log_output(module, file, *printed);
    HookFiles left;
    for (const std::string_view variable : outputs) {
      auto text = os::read_file(runtime_, folder->path() / variable, kMostOutput);
      if (!text) return text.error();
      left[variable] = std::move(*text);
    }
    return left;
  }

  os::Runtime& runtime_;
  const Options& options_;
  Journal& journal_;
};

}  // namespace

std::unique_ptr<HookRunner> make_hook_runner(os::Runtime& runtime, const Options& options, Journal& journal) {
  return std::make_unique<ProcessHookRunner>(runtime, options, journal);
}

}  // namespace keelson::modules
