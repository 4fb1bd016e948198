#include <map>
#include <memory>

#include "cli/commands/commands.hpp"
#include "cli/commands/operation.hpp"

namespace keelson::cli {
namespace {

constexpr const char* kAdoptEachInTurn =
    "adopt one after the other, under the same --name if they are one app";

struct AdoptArguments {
  OperationFlags common;
  AdoptOptions options;
  std::map<Installer, std::string> releases;
};

Result<> validate_adopt(AdoptArguments& arguments) {
  int given = 0;
  for (const auto& [installer, release] : arguments.releases) {
    if (release.empty()) continue;
    ++given;
    arguments.options.from = installer;
    arguments.options.release = release;
  }
  if (given != 1)
    return misuse("adopt takes one install at a time", "give --helm, --argocd, --kapp or --applyset");
  const std::string& release = arguments.options.release;
  if (arguments.common.app.name.empty())
    arguments.common.app.name = release.substr(release.find_last_of("/_") + 1);
  return validate(arguments.common.app);
}

int run_adopt(const AdoptArguments& arguments) {
  const AdoptOptions options = arguments.common.complete(arguments.options);
  const auto operation = [&](Client& client, const Control& control) {
    return client.adopt(options, control);
  };
  return run_operation(arguments.common, "adopt", operation, options.dry_run ? " (dry run)" : "");
}

}  // namespace

Command adopt_command() {
  const auto arguments = std::make_shared<AdoptArguments>();
  auto& releases = arguments->releases;
  Command command{
      .name = "adopt",
      .summary = "Take over an install from Helm, Argo CD, kapp or a kubectl ApplySet",
      .description =
          "Each object gets a label and nothing else, so no Pod restarts. The next apply under the same "
          "name upgrades the objects, and prunes those that it lacks.",
      .examples = {{"Take over a Helm release, and remove Helm's record",
                    "keelson adopt --helm shop -n shop --retire"},
                   {"See what an application holds", "keelson adopt --argocd shop -n shop --dry-run"}},
      .flags = {{.name = "helm",
                 .value_name = "[NAMESPACE/]RELEASE",
                 .help = "A Helm release, by default in the app's namespace",
                 .target = &releases[Installer::Helm],
                 .instead_of_two = kAdoptEachInTurn},
                {.name = "argocd",
                 .value_name = "APP",
                 .help = "An Argo CD application, as its tracking ids name it",
                 .target = &releases[Installer::ArgoCd],
                 .instead_of_two = kAdoptEachInTurn},
                {.name = "kapp",
                 .value_name = "APP",
                 .help = "A kapp app in the namespace",
                 .target = &releases[Installer::Kapp],
                 .instead_of_two = kAdoptEachInTurn},
                {.name = "applyset",
                 .value_name = "[RESOURCE/]NAME",
                 .help = "The parent of a kubectl ApplySet",
                 .target = &releases[Installer::ApplySet],
                 .instead_of_two = kAdoptEachInTurn},
                app_flag(arguments->common.app, "The app's name; without it or a stack, the same as before"),
                {.name = "retire",
                 .help = "Then remove the other tool's record, and none of the objects",
                 .target = &arguments->options.retire},
                {.name = "dry-run",
                 .help = "List the objects, and write nothing",
                 .target = &arguments->options.dry_run}},
      .validate = [arguments] { return validate_adopt(*arguments); },
      .run = [arguments] { return run_adopt(*arguments); }};
  command.add(operation_flags(arguments->common));
  take_app_from_given_stack(command, arguments->common.app);
  return command;
}

}  // namespace keelson::cli
