#include <algorithm>
#include <memory>

#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/commands/operation.hpp"
#include "client/state.hpp"
#include "keelson/crds.hpp"
#include "report/crd_report.hpp"
#include "report/diagnostics.hpp"
#include "report/json_forms.hpp"

namespace keelson::cli {
namespace {

struct CrdsCheckArguments {
  Inputs from, to;
  OperationFlags common;
};

Result<> validate_crds_check(const CrdsCheckArguments& arguments) {
  if (includes(arguments.from.paths, "-") && includes(arguments.to.paths, "-")) {
    return misuse("standard input can be read only once", "save one of the releases to a file");
  }
  if (!arguments.from.empty() && !arguments.common.app.name.empty()) {
    return misuse("--name is for comparing with a cluster", "leave out --name or --from");
  }
  return validate(arguments.common.app);
}

CrdReport check_two_releases(const CrdsCheckArguments& arguments) {
  const auto from = load_in_time(arguments.from, arguments.common.load_options(), arguments.common.started);
  if (!from) return {.diagnostics = from.error()};
  const auto to = load_in_time(arguments.to, arguments.common.load_options(), arguments.common.started);
  if (!to) return {.diagnostics = to.error()};
  return compare_crds(*from, *to);
}

CrdReport check_with_cluster(const CrdsCheckArguments& arguments) {
  auto client = Client::connect(arguments.common.connection);
  if (!client) return {.diagnostics = {client.error()}};
  const Control control{.started = arguments.common.started};
  const auto to = client->load(arguments.to, arguments.common.load_options(), control);
  if (!to) return {.diagnostics = to.error()};
  return client->check_crds(*to, {.app = arguments.common.app, .timeout = arguments.common.timeout_ms()},
                            control);
}

int run_crds_check(CrdsCheckArguments& arguments) {
  arguments.from.recursive = arguments.to.recursive;
  const CrdReport result =
      arguments.from.empty() ? check_with_cluster(arguments) : check_two_releases(arguments);
  const report::Options options = arguments.common.output.options();
  const report::Console console = report::standard_console();
  if (options.format == report::Format::JsonLines) {
    console.out.write(report::json_document(report::json_of(result)));
  } else if (!result.crds.empty()) {
    console.out.write(report::render(result, console.out.style, options.verbosity));
  }
  report::print(result.diagnostics, {.verbosity = options.verbosity}, console);
  const bool has_error = std::ranges::any_of(
      result.diagnostics, [](const Diagnostic& one) { return one.severity == Severity::Error; });
  return result.breaking || has_error ? kFailure : kSuccess;
}

}  // namespace

Command crds_check_command() {
  const auto arguments = std::make_shared<CrdsCheckArguments>();
  OperationFlags& common = arguments->common;
  Command command{
      .name = "check",
      .summary = "Report what a release changes in CRDs, and what that can break",
      .description =
          "With --from it needs no cluster, and exits 1 unless every change is harmless. Without, it "
          "compares with the cluster and its instances, and exits 1 if an apply would be refused.",
      .examples = {{"Compare two releases", "keelson crds check --from v1.yaml --to v2.yaml"},
                   {"See whether an app can be upgraded",
                    "keelson crds check --to v2.yaml --name shop -n shop"}},
      .flags = {{.name = "from",
                 .value_name = "PATH",
                 .help = "The old release; by default, the cluster",
                 .target = &arguments->from.paths},
                {.name = "to",
                 .letter = 'f',
                 .value_name = "PATH",
                 .help = "The new release",
                 .target = &arguments->to.paths,
                 .required = true},
                app_flag(common.app, "Judge it as an upgrade of this app")},
      .validate = [arguments] { return validate_crds_check(*arguments); },
      .run = [arguments] { return run_crds_check(*arguments); }};
  command.add(pick(input_flags(arguments->to), {"recursive"}));
  command.add(pick(operation_flags(common), {"timeout", "namespace"}));
  command.add(output_flags(common.output, {"text", "json"}));
  command.add(connection_flags(common.connection));
  return command;
}

}  // namespace keelson::cli
