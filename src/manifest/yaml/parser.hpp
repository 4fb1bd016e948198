#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "manifest/yaml/documents.hpp"

namespace keelson {

struct ParsedDocument {
  Json value;    // Null for a document of comments.
  int line = 0;  // Of the first thing that is not a comment.
  Diagnostics warnings;
};

// What is left of a file's limits.
struct ParseAllowance {
  std::size_t alias_limit = 0;
  std::size_t alias_bytes = alias_limit;
  std::size_t values = 0;
};

// Parses the documents of one file, which share one allowance.
// No diagnostic quotes a value: any of them may be a Secret's.
class DocumentParser {
 public:
  DocumentParser(std::string_view file, std::size_t file_size);

  Result<ParsedDocument> parse(const Document& document);

  // What aliases have expanded to so far.
  std::size_t alias_bytes() const { return allowance_.alias_limit - allowance_.alias_bytes; }

 private:
  std::string file_;
  ParseAllowance allowance_;
};

// The line of each path, such as "spec.ports[0].name", or of the nearest thing above it that is written out.
// It reads the document again, so that parsing need not remember lines that are seldom asked for.
std::vector<int> lines_of(const Document& document, const std::vector<std::string>& paths);

}  // namespace keelson
