#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace keelson::modules {

struct Address {
  std::string host = "127.0.0.1";  // Empty for every interface. An IPv6 address has no brackets.
  int port = 9650;                 // 0 for any that is free.
  bool operator==(const Address&) const = default;
};

// "HOST:PORT", "[::1]:PORT" or ":PORT".
std::optional<Address> parse_address(std::string_view text);
std::string to_string(const Address& address);

}  // namespace keelson::modules
