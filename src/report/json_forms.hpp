#pragma once

#include <string>
#include <string_view>

#include "base/json.hpp"
#include "keelson/events.hpp"

namespace keelson::report {

// The shapes that docs/formats.md promises.
JsonObject json_of(const ObjectKey& key);
JsonObject json_of(const Diagnostic& diagnostic);
JsonArray json_of(const Diagnostics& diagnostics);
JsonObject json_of(const Failure& failure);
JsonObject json_of(const Event& event);
JsonObject json_of(const Outcome& outcome, std::string_view operation);

// Printable, and ending in a newline: compact for a stream, indented for a command's single result.
std::string json_line(const Json& value);
std::string json_document(const Json& value);

std::string_view severity_name(Severity severity);

}  // namespace keelson::report
