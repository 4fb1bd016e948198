#pragma once

#include "os/descriptor.hpp"
#include "os/process.hpp"

namespace keelson::os {

struct Spawned {
  int pid = 0;
  Descriptor out, err;  // Non-blocking pipes, for the streams that are captured.
};

// The fork and exec behind Child. The caller must collect the process.
Result<Spawned> spawn(const Command& command);

}  // namespace keelson::os
