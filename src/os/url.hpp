#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace keelson::os {

// An absolute URL. Its parts stay percent-encoded.
struct Url {
  std::string scheme;
  std::string userinfo;
  std::string host;  // An IPv6 address keeps its brackets.
  std::string port;  // Empty unless it was written.
  std::string path;
  std::string query;

  static std::optional<Url> parse(const std::string& text);

  // Where a Location header leads from here.
  std::optional<Url> follow(const std::string& reference) const;

  bool is_https() const { return scheme == "https"; }
  bool is_loopback() const;
  std::string authority() const { return port.empty() ? host : host + ":" + port; }
  std::string effective_port() const;

  // For sending. Userinfo and queries often hold secrets, so show people `redacted` instead.
  std::string text() const;
  std::string redacted() const { return scheme + "://" + authority() + path; }
};

struct ProxyVariables {
  std::string http, https, exceptions;

  static ProxyVariables from_environment();
};

// The proxy that kubectl would use for this URL; empty for none.
std::string proxy_for(const Url& url, const ProxyVariables& variables);

}  // namespace keelson::os
