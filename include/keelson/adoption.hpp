#pragma once

#include <chrono>
#include <string>

#include "keelson/options.hpp"

namespace keelson {

enum class Installer { Helm, ArgoCd, Kapp, ApplySet };

struct AdoptOptions {
  AppName app;  // Its namespace is also where the other tool's record is looked for.
  Installer from = Installer::Helm;
  // What that tool calls it. For an ApplySet, its parent: "[RESOURCE[.GROUP]/]NAME". For a Helm release in
  // another namespace: "NAMESPACE/NAME".
  std::string release;
  bool retire = false;  // Afterwards remove the other tool's record, and none of the objects.
  bool dry_run = false;
  std::chrono::milliseconds timeout = std::chrono::minutes{10};
};

}  // namespace keelson
