#pragma once

#include <string>

namespace keelson::os {

std::string host_name();

// Equal only for processes that see the same process ids: those of one boot of one machine, in one PID
// namespace. Empty when that cannot be told, and then it matches nothing.
std::string host_identity();

int process_id();

// False only if the process has surely ended, though its parent may not have collected it yet.
bool is_process_alive(int pid);

}  // namespace keelson::os
