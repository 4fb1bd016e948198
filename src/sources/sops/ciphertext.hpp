#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "manifest/object.hpp"

// What SOPS has encrypted must never reach a cluster as if it were the value.
namespace keelson::sources {

// Whether the text holds an ENC[...] value anywhere.
bool has_ciphertext(std::string_view text);

// The path of the first string that does, as in "db.users[0].password".
std::optional<std::string> find_ciphertext(const Json& value);

// Whether an operator decrypts objects of this kind, such as SopsSecret.
bool is_decrypted_in_cluster(std::string_view kind);

// The error for a chart's values. `path` is empty if it is not known.
Diagnostic encrypted_values(const std::string& shown, std::string_view path = {});

// An error for each object that has SOPS metadata or ciphertext, unless it is there to be decrypted later.
Diagnostics refuse_ciphertext(const Objects& objects);

}  // namespace keelson::sources
