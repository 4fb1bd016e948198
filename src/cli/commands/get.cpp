#include <memory>
#include <utility>

#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/commands/inspection.hpp"
#include "cli/flags/stack_flags.hpp"
#include "manifest/yaml/yaml.hpp"
#include "report/json_forms.hpp"
#include "report/printable.hpp"

namespace keelson::cli {
namespace {

struct GetArguments {
  OperationFlags common;
  std::string part;
  GetOptions options;
};

const std::string& part_of(const DeployedSource& source, std::string_view part) {
  if (part == "manifest") return source.manifest;
  return part == "values" ? source.values : source.notes;
}

JsonObject deployed_json(const Deployed& deployed, std::string_view part) {
  JsonArray sources;
  for (const DeployedSource& source : deployed.sources) {
    const std::string& text = part_of(source, part);
    sources.emplace_back(
        JsonObject{{"name", source.name},
                   {"location", source.location},
                   {part, part == "values" ? parse_yaml(text).value_or(Json{}) : Json(text)}});
  }
  return {{"revision", deployed.revision}, {"sources", std::move(sources)}};
}

// The values of one source are a values file as they stand.
std::string deployed_text(const Deployed& deployed, std::string_view part) {
  std::string all;
  for (const DeployedSource& source : deployed.sources) {
    const std::string& text = part_of(source, part);
    if (text.empty()) continue;
    if (part != "manifest" && deployed.sources.size() > 1)
      all +=
          format("---\n# {}\n", report::printable_line(source.name.empty() ? source.location : source.name));
    all += text.ends_with('\n') ? text : text + "\n";
  }
  return all;
}

Result<int> show_deployed(const GetArguments& arguments, Client& client, const Control& control,
                          const report::Console& console) {
  const auto deployed = client.get(arguments.common.complete(arguments.options), control);
  if (!deployed) return deployed.error();
  const OutputFlags& output = arguments.common.output;
  if (output.format == "json") {
    console.out.write(report::json_document(deployed_json(*deployed, arguments.part)));
    return kSuccess;
  }
  const std::string text = deployed_text(*deployed, arguments.part);
  if (text.empty() && !output.quiet)
    console.err.write(format("revision {} has no {}\n", deployed->revision, arguments.part));
  // YAML has escaped what could steer a terminal.
  console.out.write(arguments.part == "notes" ? report::printable(text) : text);
  return kSuccess;
}

}  // namespace

Command get_command() {
  const auto arguments = std::make_shared<GetArguments>();
  GetOptions& options = arguments->options;
  const auto show = [arguments](Client& client, const Control& control, const report::Console& console) {
    return show_deployed(*arguments, client, control, console);
  };
  Command command{
      .name = "get",
      .summary = "Print the manifests, values or notes of a named app",
      .description =
          "They come from the app's record, as they were applied. The values of Secrets, a chart's values "
          "that went into one, and what sops decrypted are masked.",
      .examples = {{"See the values of one component", "keelson get values --name platform --only certs"},
                   {"See what an earlier revision held", "keelson get manifest --name shop --revision 3"}},
      .flags = {app_flag(arguments->common.app, "The app"),
                {.name = "revision",
                 .help = "The revision; by default the latest",
                 .target = &options.revision},
                only_flag(options.only, "Print this component, and no other"),
                {.name = "show-secrets", .help = "Mask nothing", .target = &options.show_secrets}},
      .positionals = {{.name = "PART",
                       .help = "What to print",
                       .target = &arguments->part,
                       .choices = {"manifest", "values", "notes"},
                       .required = true}},
      .validate = [arguments] { return validate(arguments->common.app); },
      .run = [arguments, show] { return run_inspection(arguments->common, show); }};
  command.add(inspection_flags(arguments->common));
  default_to_stack_app(command, arguments->common.app);
  return command;
}

}  // namespace keelson::cli
