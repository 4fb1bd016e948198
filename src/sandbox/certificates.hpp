#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace keelson::sandbox {

// Both in PEM.
struct KeyPair {
  std::string certificate, key;
};

struct Subject {
  std::string name;
  std::vector<std::string> groups;
  std::vector<std::string> hosts;  // DNS names and IP addresses.
};

// A new self-signed certificate authority.
KeyPair make_authority(std::string_view name);

// A certificate that is good for both servers and clients.
KeyPair issue_certificate(const KeyPair& authority, const Subject& subject);

// Whether the key belongs to the certificate, and the certificate names the host.
bool can_serve(const KeyPair& pair, std::string_view host);

// Whether a client that trusts the certificates in `bundle` accepts the first one in `chain`.
bool trusts(std::string_view bundle, std::string_view chain);

std::string random_token();

}  // namespace keelson::sandbox
