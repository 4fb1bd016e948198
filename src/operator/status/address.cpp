#include "operator/status/address.hpp"

#include <cstdint>

#include "base/text.hpp"

namespace keelson::modules {

std::optional<Address> parse_address(std::string_view text) {
  const auto colon = text.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const long long port = parse_integer(text.substr(colon + 1)).value_or(-1);
  std::string_view host = text.substr(0, colon);
  const bool is_bracketed = host.starts_with('[') && host.ends_with(']');
  if (is_bracketed) host = host.substr(1, host.size() - 2);
  const bool is_plain = host.find_first_of(is_bracketed ? "/?#@[] " : "/?#@[] :") == std::string_view::npos;
  if (!is_plain || port < 0 || port > UINT16_MAX) return std::nullopt;
  return Address{std::string{host}, static_cast<int>(port)};
}

std::string to_string(const Address& address) {
  return contains(address.host, ":") ? format("[{}]:{}", address.host, address.port)
                                     : format("{}:{}", address.host, address.port);
}

}  // namespace keelson::modules
