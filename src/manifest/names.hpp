#pragma once

#include <string>
#include <string_view>

// Kubernetes' rules and customs for names.
namespace keelson {

// Up to 63 lowercase letters, digits and inner hyphens. A namespace's name is one.
bool is_dns_label(std::string_view name);

// Such words of any length, joined by dots, up to 253 characters in all.
bool is_dns_subdomain(std::string_view name);

// The plural that CRD generators would give a kind: "policies" for Policy.
std::string guess_plural(std::string_view kind);

}  // namespace keelson
