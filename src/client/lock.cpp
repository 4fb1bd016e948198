#include "keelson/lock.hpp"

#include "keelson/stack.hpp"
#include "sources/lock/locking.hpp"

namespace keelson {

Result<LockReport, Diagnostics> lock_stack(const std::string& path, const LockOptions& options) {
  const auto stack = read_stack(path);
  if (!stack) return stack.error();
  // A stack that has environments is never run without one.
  std::vector<Source> all = stack->environments.empty() ? stack->sources : std::vector<Source>{};
  for (const std::string& name : stack->environments) {
    const auto environment = read_stack(path, name);
    if (!environment) return environment.error();
    all.insert(all.end(), environment->sources.begin(), environment->sources.end());
  }
  os::Runtime runtime;
  return sources::write_lock(runtime, all, stack->lock_file, options);
}

}  // namespace keelson
