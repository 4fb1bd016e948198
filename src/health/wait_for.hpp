#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "health/health.hpp"

namespace keelson::health {

inline constexpr std::string_view kWaitForAnnotation = "keelson.dev/wait-for";

// The user's tests for this object, all of which must pass. Flags that name the object overrule its
// annotation, which overrules flags for its whole kind.
std::vector<std::string_view> tests_for(const Json& body, const std::vector<WaitFor>& wait_for);

// For checking an annotation before anything is written.
Result<> validate_test(std::string_view test);

Health run_test(std::string_view test, const Json& live);

}  // namespace keelson::health
