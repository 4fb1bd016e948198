#pragma once

#include <memory>

#include "operator/jq/jq.hpp"
#include "os/runtime.hpp"

// libjq in a process of its own, so that no program can crash the operator, hold up its loop or fill its
// memory. The process is this same executable, started when it is first needed and again whenever it ends.
namespace keelson::modules {

// The flag of `keelson operator` that makes it call serve_jq().
inline constexpr std::string_view kServeJqFlag = "serve-jq";

// `limit` is for one program on one input.
std::unique_ptr<Jq> make_jq_subprocess(os::Runtime& runtime, Duration limit);

// The other end. It answers on the Unix socket at `path` until that is closed; false if it cannot connect.
bool serve_jq(const std::string& path);

}  // namespace keelson::modules
