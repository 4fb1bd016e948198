#include <memory>

#include "cli/commands.hpp"
#include "cli/operation.hpp"

namespace keelson::cli {
namespace {

struct ApplyArguments {
  Inputs inputs;
  OperationFlags common;
  ApplyOptions options;
  std::string dry_run = "none";
  bool server_side = true;
};

Result<> validate_apply(const ApplyArguments& arguments) {
  const ApplyOptions& options = arguments.options;
  if (arguments.inputs.empty())
    return misuse("there is nothing to apply", "give -f, -k or --chart, or write a keelson.yaml");
  if (auto valid = validate_selection(arguments.inputs, options); !valid) return valid;
  if (arguments.common.app.name.empty() && (options.rollback_on_failure || options.rebuild_record)) {
    return misuse("only a named app has a record to roll back to or rebuild", "give --name APP");
  }
  if (!arguments.server_side)
    return misuse("keelson always applies on the server", "leave out --server-side=false");
  return validate(arguments.common.app, options);
}

int run_apply(ApplyArguments& arguments) {
  arguments.options.dry_run = dry_run_named(arguments.dry_run);
  const auto operation = [&](Client& client, const Control& control) {
    auto bundle = client.load(arguments.inputs, arguments.common.load_options(), control);
    if (!bundle) return refused(bundle.error(), control);
    arguments.options.app = arguments.common.app;
    arguments.options.timeout = arguments.common.timeout_ms();
    return client.apply(std::move(*bundle), arguments.options, control);
  };
  if (arguments.options.dry_run == DryRun::None) return run_operation(arguments.common, "apply", operation);
  return run_operation(arguments.common, "apply", operation,
                       arguments.options.dry_run == DryRun::Server ? " (server dry run)" : " (dry run)");
}

}  // namespace

Command apply_command() {
  const auto arguments = std::make_shared<ApplyArguments>();
  Command command{
      .name = "apply",
      .summary = "Install or upgrade a bundle, and wait until it is ready",
      .description =
          "The order of files and objects means nothing: each object is applied as soon as what it needs "
          "is in place. With --name, keelson keeps a record of the app, prunes what leaves the bundle, "
          "and can roll back and delete it.",
      .examples = {{"Install as kubectl would, but in one run", "keelson apply -f release.yaml"},
                   {"Install or upgrade a named app", "keelson apply -R -f manifests/ --name shop -n shop"}},
      .refusals = {{"applyset", "use --name APP, which records what to prune"},
                   {"all", "use --name APP, which records what to prune"},
                   {"prune-allowlist", "use --name APP: only its own objects are pruned"},
                   {"field-manager", "use --name APP, which gives the app a manager of its own"},
                   {"force", "use --replace KIND/NAME to recreate an object"},
                   {"overwrite", "use --force-conflicts=false to refuse instead"},
                   {"validate", "a server-side apply is always validated strictly"}},
      .validate = [arguments] { return validate_apply(*arguments); },
      .run = [arguments] { return run_apply(*arguments); }};
  command.add(input_flags(arguments->inputs));
  command.add(
      {{.name = "name",
        .value_name = "APP",
        .help = "Keep a record under this name",
        .target = &arguments->common.app.name},
       {.name = "dry-run",
        .help = "Say what would happen, and write nothing; with server, the server judges each object",
        .target = &arguments->dry_run,
        .choices = {"none", "client", "server"},
        .bare_value = "client"},
       {.name = "rollback-on-failure",
        .help = "If it fails, go back to the last revision that worked",
        .target = &arguments->options.rollback_on_failure},
       {.name = "rebuild-record",
        .help = "Find the app's objects by their label, as after damage to its record",
        .target = &arguments->options.rebuild_record},
       {.name = "server-side", .help = "Always so", .target = &arguments->server_side, .hidden = true}});
  command.add(install_flags(arguments->options));
  command.add(operation_flags(arguments->common));
  default_to_stack(command, arguments->inputs, arguments->common.app);
  return command;
}

}  // namespace keelson::cli
