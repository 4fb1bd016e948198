#include "os/url.hpp"

#include <arpa/inet.h>
#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/text.hpp"
#include "os/files.hpp"

namespace keelson::os {
namespace {

std::string url_part(CURLU* url, CURLUPart part) {
  char* text = nullptr;
  if (curl_url_get(url, part, &text, 0) != CURLUE_OK) return {};
  const std::unique_ptr<char, decltype(&curl_free)> owned{text, curl_free};
  return text;
}

// Each reference is resolved against those before it.
std::optional<Url> resolve_references(std::initializer_list<std::string> references) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url{curl_url(), curl_url_cleanup};
  for (const std::string& reference : references) {
    if (curl_url_set(url.get(), CURLUPART_URL, reference.c_str(), CURLU_NON_SUPPORT_SCHEME) != CURLUE_OK) {
      return std::nullopt;
    }
  }
  const std::string password = url_part(url.get(), CURLUPART_PASSWORD);
  return Url{.scheme = url_part(url.get(), CURLUPART_SCHEME),
             .userinfo = url_part(url.get(), CURLUPART_USER) + (password.empty() ? "" : ":" + password),
             .host = lowercase(url_part(url.get(), CURLUPART_HOST)),
             .port = url_part(url.get(), CURLUPART_PORT),
             .path = url_part(url.get(), CURLUPART_PATH),
             .query = url_part(url.get(), CURLUPART_QUERY)};
}

// Four or sixteen bytes; none for a name.
std::string address_bytes(std::string_view host) {
  const std::string bare{between(host, "[", "]").value_or(host)};
  std::array<char, 16> bytes{};
  if (::inet_pton(AF_INET, bare.c_str(), bytes.data()) == 1) return {bytes.data(), 4};
  if (::inet_pton(AF_INET6, bare.c_str(), bytes.data()) == 1) return {bytes.data(), 16};
  return {};
}

bool is_in_network(std::string_view host, std::string_view cidr) {
  const auto slash = cidr.find('/');
  const std::string address = address_bytes(host), network = address_bytes(cidr.substr(0, slash));
  const long long bits = parse_integer(cidr.substr(slash + 1)).value_or(-1);
  if (address.empty() || address.size() != network.size() || bits < 0 || bits > 8 * std::ssize(address)) {
    return false;
  }
  for (std::size_t bit = 0; bit < static_cast<std::size_t>(bits); ++bit) {
    if (((address[bit / 8] ^ network[bit / 8]) & (0x80 >> (bit % 8))) != 0) return false;
  }
  return true;
}

// One entry of NO_PROXY, as Go reads it.
bool is_excepted(const Url& url, std::string_view entry) {
  if (entry == "*") return true;
  if (contains(entry, "/")) return is_in_network(url.host, entry);
  const bool has_port = contains(entry, "]:") || std::ranges::count(entry, ':') == 1;
  if (has_port) {
    if (entry.substr(entry.rfind(':') + 1) != url.effective_port()) return false;
    entry = entry.substr(0, entry.rfind(':'));
  }
  if (const std::string address = address_bytes(entry); !address.empty())
    return address == address_bytes(url.host);
  if (entry.starts_with("*.")) entry.remove_prefix(1);
  if (entry.starts_with('.')) return url.host.ends_with(entry);
  return !entry.empty() && (url.host == entry || url.host.ends_with(format(".{}", entry)));
}

std::string in_either_case(const std::string& name) {
  return environment(name).value_or(environment(lowercase(name)).value_or(""));
}

}  // namespace

std::optional<Url> Url::parse(const std::string& text) { return resolve_references({text}); }

std::optional<Url> Url::follow(const std::string& reference) const {
  return resolve_references({text(), reference});
}

bool Url::is_loopback() const {
  return host == "localhost" || is_in_network(host, "127.0.0.0/8") || is_in_network(host, "::1/128");
}

std::string Url::effective_port() const {
  if (!port.empty()) return port;
  return is_https() ? "443" : "80";
}

std::string Url::text() const {
  return format("{}://{}{}{}{}{}{}", scheme, userinfo, userinfo.empty() ? "" : "@", authority(), path,
                query.empty() ? "" : "?", query);
}

ProxyVariables ProxyVariables::from_environment() {
  return {.http = in_either_case("HTTP_PROXY"),
          .https = in_either_case("HTTPS_PROXY"),
          .exceptions = in_either_case("NO_PROXY")};
}

std::string proxy_for(const Url& url, const ProxyVariables& variables) {
  if (url.is_loopback()) return {};
  const std::string exceptions = lowercase(variables.exceptions);
  for (const std::string_view entry : split(exceptions, ',')) {
    if (is_excepted(url, trim(entry))) return {};
  }
  return url.is_https() ? variables.https : variables.http;
}

}  // namespace keelson::os
