#include "cli/shared_flags.hpp"

#include <utility>

namespace keelson::cli {

Flags connection_flags(Connection& connection) {
  return {
      {.name = "kubeconfig",
       .value_name = "FILE",
       .help = "The kubeconfig to use, instead of $KUBECONFIG or ~/.kube/config",
       .target = &connection.kubeconfig},
      {.name = "context",
       .value_name = "NAME",
       .help = "The kubeconfig context to use",
       .target = &connection.context},
      {.name = "as", .value_name = "USER", .help = "Act as this user", .target = &connection.as_user},
      {.name = "as-group",
       .value_name = "GROUP",
       .help = "Act as a member of this group; repeatable",
       .target = &connection.as_groups},
      {.name = "as-uid", .value_name = "UID", .help = "Act with this UID", .target = &connection.as_uid},
  };
}

Flag namespace_flag(std::string& ns) {
  return {.name = "namespace",
          .letter = 'n',
          .value_name = "NAME",
          .help = "The namespace of the app, and of objects that name none",
          .target = &ns};
}

Flags input_flags(Inputs& inputs) {
  return {
      {.name = "filename",
       .letter = 'f',
       .value_name = "PATH",
       .help = "A file, folder or URL to read, or - for standard input; repeatable",
       .target = &inputs.paths},
      {.name = "recursive",
       .letter = 'R',
       .help = "Also read the folders within folders",
       .target = &inputs.recursive},
      {.name = "selector",
       .letter = 'l',
       .value_name = "LABELS",
       .help = "Take only objects with matching labels, as in tier=web,env!=test",
       .target = &inputs.selector},
  };
}

report::Options OutputFlags::options() const {
  report::Options options;
  if (format == "name") options.format = report::Format::Names;
  if (format == "json") options.format = report::Format::JsonLines;
  if (verbose) options.verbosity = report::Verbosity::Verbose;
  if (quiet) options.verbosity = report::Verbosity::Quiet;
  return options;
}

Flags output_flags(OutputFlags& output, std::vector<std::string> formats) {
  return {
      {.name = "output",
       .letter = 'o',
       .help = "How to print results",
       .target = &output.format,
       .choices = std::move(formats)},
      {.name = "quiet",
       .letter = 'q',
       .help = "Print only errors, and what -o asks for",
       .target = &output.quiet},
      {.name = "verbose",
       .letter = 'v',
       .help = "Print every step, and fold nothing",
       .target = &output.verbose},
  };
}

}  // namespace keelson::cli
