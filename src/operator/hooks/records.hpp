#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"

// Cutting up a file that a hook has written. All pure, and no error quotes a value.
namespace keelson::modules {

struct Record {
  Json value;
  int line = 1;
};

struct BadRecord {
  int line = 1;
  std::string why;
};

// JSON values, one after another.
Result<std::vector<Record>, BadRecord> read_json_records(std::string_view text);

// The same, or else YAML documents.
Result<std::vector<Record>, BadRecord> read_records(std::string_view text);

// `variable` holds the file's path.
Diagnostic explain(const BadRecord& bad, std::string_view variable, std::string_view hook);

}  // namespace keelson::modules
