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

// -f, -R and -l.
Flags input_flags(Inputs& inputs);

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
