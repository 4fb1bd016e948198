#include <map>
#include <memory>

#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/commands/operation.hpp"
#include "cli/commands/supervisor.hpp"
#include "keelson/describe.hpp"
#include "ops/crds/wait.hpp"
#include "report/diagnostics.hpp"

namespace keelson::cli {
namespace {

struct RunArguments {
  Inputs crds;
  std::vector<std::string> awaited;
  ApplyOptions options;
  std::string lease, identity;
  Duration lease_duration = LeaseOptions{}.duration;
  Duration renew_deadline = LeaseOptions{}.renew_deadline;
  Duration retry_period = LeaseOptions{}.retry_period;
  OperationFlags common;
  std::vector<std::string> command;
};

LeaseOptions lease_options_of(const RunArguments& arguments) {
  const std::size_t slash = arguments.lease.find('/');
  const bool has_namespace = slash != std::string::npos;
  return {.ns = has_namespace ? arguments.lease.substr(0, slash) : arguments.common.app.ns,
          .name = has_namespace ? arguments.lease.substr(slash + 1) : arguments.lease,
          .identity = arguments.identity,
          .duration = std::chrono::floor<std::chrono::seconds>(arguments.lease_duration),
          .renew_deadline = std::chrono::floor<std::chrono::milliseconds>(arguments.renew_deadline),
          .retry_period = std::chrono::floor<std::chrono::milliseconds>(arguments.retry_period)};
}

Result<> check_run_arguments(const RunArguments& arguments) {
  if (arguments.command.empty()) return misuse("there is no command to run", "give it after `--`");
  for (const std::string& name : arguments.awaited) {
    if (const auto crd = ops::parse_awaited_crd(name); !crd) return crd.error();
  }
  if (arguments.lease.empty()) {
    return arguments.identity.empty() ? Result<>{} : misuse("--lease-identity needs --lease");
  }
  if (arguments.lease.starts_with('/')) return misuse("--lease has no namespace before its slash");
  if (arguments.lease_duration % 1s != 0s) return misuse("--lease-duration must be whole seconds");
  return check_lease_options(lease_options_of(arguments));
}

// Standard output is the command's.
void log_startup(const std::string& text) { report::standard_console().err.write(text); }

Observer startup_observer(bool quiet) {
  return [quiet, last_said = std::map<ObjectKey, std::string>{}](const Event& event) mutable {
    const auto* noted = std::get_if<event::Noted>(&event);
    if (quiet && (noted == nullptr || noted->diagnostic.severity == Severity::Note)) return;
    const auto* waiting = std::get_if<event::Waiting>(&event);
    if (waiting && std::exchange(last_said[waiting->object], waiting->reason) == waiting->reason) return;
    log_startup(describe(event));
  };
}

Outcome ensure_own_crds(Client& client, const RunArguments& arguments, const Control& control) {
  auto bundle = client.load(arguments.crds, arguments.common.load_options(), control);
  if (!bundle) return refused(bundle.error(), control);
  Outcome outcome = client.ensure_crds(std::move(*bundle),
                                       {.timeout = arguments.common.timeout_ms(),
                                        .never_downgrade_crds = true,
                                        .accept_data_loss = arguments.options.accept_data_loss},
                                       control);
  if (outcome.succeeded() && outcome.total == 0) {
    outcome.failures.push_back({{.code = "no-crds", .message = "--crds names nothing that holds a CRD"}});
  }
  return outcome;
}

std::optional<Prerequisites> prepare_to_run(const RunArguments& arguments, std::stop_token stop) {
  if (arguments.crds.empty() && arguments.awaited.empty() && arguments.lease.empty()) return Prerequisites{};
  const Control control{.observer = startup_observer(arguments.common.output.quiet),
                        .stop = std::move(stop),
                        .started = arguments.common.started};
  const auto give_up = [&](const std::string& why) {
    if (!control.stop.stop_requested()) log_startup(why);
    return std::nullopt;
  };
  auto client = Client::connect(arguments.common.connection);
  if (!client) return give_up(describe(client.error()));
  if (!arguments.common.output.quiet && (!arguments.crds.empty() || !arguments.lease.empty()))
    log_startup(announcement(*client, {}));
  if (!arguments.crds.empty()) {
    const Outcome ensured = ensure_own_crds(*client, arguments, control);
    if (!ensured.succeeded()) return give_up(describe(ensured));
  }
  const Outcome served = client->wait_for_crds(arguments.awaited, {arguments.common.timeout_ms()}, control);
  if (!served.succeeded()) return give_up(describe(served));
  if (arguments.lease.empty()) return Prerequisites{};

  auto leadership = client->lead(lease_options_of(arguments), control);
  if (!leadership) return give_up(describe(leadership.error()));
  if (!arguments.common.output.quiet) log_startup(format("leading as {}\n", leadership->identity()));
  return Prerequisites{std::move(*leadership)};
}

Flags run_lease_flags(RunArguments& arguments) {
  return {{.name = "lease",
           .value_name = "[NS/]NAME",
           .help = "Run the command only while holding this Lease",
           .target = &arguments.lease,
           .refuses_empty = true},
          {.name = "lease-identity",
           .value_name = "TEXT",
           .help = "Hold it under this unique name, not the host's with a random suffix",
           .target = &arguments.identity},
          {.name = "lease-duration",
           .help = "Others take over after this long without a renewal",
           .target = &arguments.lease_duration},
          {.name = "renew-deadline",
           .help = "Stop the command after this long without a renewal",
           .target = &arguments.renew_deadline},
          {.name = "retry-period", .help = "Renew this often", .target = &arguments.retry_period}};
}

}  // namespace

Command run_command() {
  const auto arguments = std::make_shared<RunArguments>();
  Command command{
      .name = "run",
      .summary = "Start a controller once its CRDs are served and it holds the Lease",
      .description =
          "An entry point for a container. It ensures the CRDs, never going back to an older one, waits "
          "until they are in discovery, wins the Lease, and starts the command. Signals and the exit code "
          "pass through. If the Lease is lost, the command is stopped before another can lead, and the exit "
          "code is 1.",
      .examples = {{"Start a controller", "keelson run --crds /crds --lease widgets -- /manager"},
                   {"Wait for another's CRD",
                    "keelson run --wait-for certificates.cert-manager.io -- /manager"}},
      .flags = {{.name = "crds",
                 .value_name = "PATH",
                 .help = "Ensure the CRDs in this file, folder or URL",
                 .target = &arguments->crds.paths,
                 .refuses_empty = true},
                {.name = "wait-for",
                 .value_name = "CRD[/VERSION]",
                 .help = "Wait until this CRD, which another installs, is served",
                 .target = &arguments->awaited},
                {.name = "timeout",
                 .help = "Give up on CRDs after this long; 0 means never",
                 .target = &arguments->common.timeout}},
      .after_dashes = &arguments->command,
      .validate = [arguments] { return check_run_arguments(*arguments); },
      .run =
          [arguments] {
            return supervise(arguments->command, [&](std::stop_token stop) {
              return prepare_to_run(*arguments, std::move(stop));
            });
          }};
  command.add(pick(input_flags(arguments->crds), {"recursive"}));
  command.add(pick(install_flags(arguments->options), {"accept-data-loss"}));
  command.add(run_lease_flags(*arguments));
  command.add({namespace_flag(arguments->common.app.ns),
               {.name = "quiet",
                .letter = 'q',
                .help = "Print only warnings and errors",
                .target = &arguments->common.output.quiet}});
  command.add(connection_flags(arguments->common.connection));
  return command;
}

}  // namespace keelson::cli
