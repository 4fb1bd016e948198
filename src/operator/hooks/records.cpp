#include "operator/hooks/records.hpp"

#include <algorithm>
#include <boost/json/stream_parser.hpp>

#include "base/text.hpp"
#include "manifest/yaml/parser.hpp"

namespace keelson::modules {
namespace {

Result<std::vector<Record>, BadRecord> read_yaml_records(std::string_view text) {
  const auto bad = [](const Diagnostic& error) {
    return BadRecord{std::max(error.where.line, 1), error.message};
  };
  const Documents documents{text, ""};
  for (const Diagnostic& diagnostic : documents.diagnostics()) {
    if (diagnostic.severity == Severity::Error) return bad(diagnostic);
  }
  DocumentParser parser{"", text.size()};
  std::vector<Record> records;
  for (const Document& document : documents.all()) {
    auto parsed = parser.parse(document);
    if (!parsed) return bad(parsed.error());
    if (!parsed->value.is_null()) records.push_back({std::move(parsed->value), parsed->line});
  }
  return records;
}

}  // namespace

Result<std::vector<Record>, BadRecord> read_json_records(std::string_view text) {
  std::vector<Record> records;
  int line = 1;
  const auto pass = [&](std::size_t length) {
    line += static_cast<int>(std::ranges::count(text.substr(0, length), '\n'));
    text.remove_prefix(std::min(length, text.size()));
  };
  boost::json::parse_options limits;
  limits.max_depth = kMaxJsonDepth / 2;
  for (pass(text.find_first_not_of(" \t\r\n")); !text.empty(); pass(text.find_first_not_of(" \t\r\n"))) {
    boost::json::stream_parser parser{{}, limits};
    boost::json::error_code error;
    const std::size_t length = parser.write_some(text.data(), text.size(), error);
    if (error || !parser.done()) return BadRecord{line, "it is not valid JSON"};
    records.push_back({parser.release(), line});
    pass(length);
  }
  return records;
}

Result<std::vector<Record>, BadRecord> read_records(std::string_view text) {
  auto as_json = read_json_records(text);
  if (as_json) return as_json;
  auto as_yaml = read_yaml_records(text);
  const bool is_meant_as_json = looks_like_json(text) && !contains(text, "\n---");
  return as_yaml || !is_meant_as_json ? std::move(as_yaml) : std::move(as_json);
}

Diagnostic explain(const BadRecord& bad, std::string_view variable, std::string_view hook) {
  return {.code = "bad-hook-output",
          .message = format("line {} of what {} wrote to ${} cannot be used: {}", bad.line, hook, variable,
                            bad.why)};
}

}  // namespace keelson::modules
