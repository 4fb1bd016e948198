#pragma once

#include "os/descriptor.hpp"
#include "os/process.hpp"

namespace keelson::os {

struct Spawned {
  int pid = 0;
  Descriptor out, err;  // Non-blocking pipes, for the streams that are captured.
};

// In a session of its own, a process leads a group, and can use a terminal without being in its foreground.
enum class Session { Ours, Own };

// The fork and exec behind Child. The caller must collect the process.
Result<Spawned> spawn(const Command& command, Session session = Session::Ours);

}  // namespace keelson::os
