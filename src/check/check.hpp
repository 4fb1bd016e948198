#pragma once

#include <optional>

#include "check/subject.hpp"
#include "keelson/check.hpp"
#include "manifest/reader.hpp"

namespace keelson::check {

// All that can be told about a bundle without a cluster. The warnings of reading it are among the findings.
CheckReport examine(Manifests input, const Assumptions& assumptions,
                    std::optional<Objects> earlier_release = std::nullopt);

// Only the errors that would keep `keelson apply` from starting, and what breaks a schema.
Diagnostics obstacles_to_install(const Subject& subject);

}  // namespace keelson::check
