#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "keelson/inputs.hpp"

// What keelson.lock says. All pure.
namespace keelson::sources {

// A download as the stack asks for it, without credentials.
struct Request {
  std::string name;      // Of the component.
  std::string location;  // A URL, or a chart as helm takes it.
  std::string repo, version, sha256;
  std::string query_digest;  // A query tells URLs apart, but may hold a token.
  auto operator<=>(const Request&) const = default;
};

Request request_of(const Source& source);

// What a request has resolved to.
struct Pin {
  Request request;
  std::string version;  // Empty unless it is a chart.
  std::string sha256;
  bool operator==(const Pin&) const = default;
};

struct Lock {
  std::string file;
  std::vector<Pin> pins;

  const Pin* find(const Request& request) const;
};

Result<Lock> parse_lock(std::string_view text, const std::string& file);

// Sorted, so that equal pins give equal text.
std::string lock_text(std::vector<Pin> pins);

}  // namespace keelson::sources
