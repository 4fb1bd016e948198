#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"
#include "keelson/connection.hpp"
#include "keelson/inputs.hpp"
#include "report/options.hpp"

namespace keelson::cli {

// --kubeconfig, --context, --as, --as-group and --as-uid.
Flags connection_flags(Connection& connection);

// -n. Left empty, it means the context's namespace.
Flag namespace_flag(std::string& ns);

// -f, -R, -l, -k, --stack, and --chart with its options.
Flags input_flags(Inputs& inputs);

// With no input given, takes ./keelson.yaml if there is one. A stack's sources move into `inputs`, and it
// supplies the app's name and namespace where those are empty.
Result<void, Diagnostics> take_stack(Inputs& inputs, std::string& app, std::string& ns);

struct OutputFlags {
  std::string format = "text";
  bool quiet = false;
  bool verbose = false;

  // A format that is the command's own, such as "dot", reads as text.
  report::Options options() const;
};

// -o, -q and -v.
Flags output_flags(OutputFlags& output, std::vector<std::string> formats = {"text", "name", "json"});

}  // namespace keelson::cli
