#include "sources/sops/ciphertext.hpp"

#include <algorithm>
#include <cctype>

#include "base/encoding.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "manifest/kinds.hpp"

namespace keelson::sources {
namespace {

template <class Test>
std::optional<std::string> steps_to_text(const Json& value, const Test& test) {
  if (value.is_string()) return test(text_at(value)) ? std::optional<std::string>{""} : std::nullopt;
  if (const JsonArray* items = value.if_array()) {
    for (std::size_t i = 0; i < items->size(); ++i) {
      if (const auto rest = steps_to_text((*items)[i], test)) return format("[{}]{}", i, *rest);
    }
  } else if (const JsonObject* map = value.if_object()) {
    for (const auto& entry : *map) {
      if (const auto rest = steps_to_text(entry.value(), test))
        return format(".{}{}", std::string_view{entry.key()}, *rest);
    }
  }
  return std::nullopt;
}

// A whole file, which the program that mounts it can decrypt.
bool is_sops_file(std::string_view text) { return contains(text, "sops") && contains(text, "lastmodified"); }

std::optional<std::string> steps_to_ciphertext(const Object& object) {
  // A CRD only describes values.
  if (object.key == kinds::kCrd || is_decrypted_in_cluster(object.key.kind)) return std::nullopt;
  const bool is_secret = object.key == kinds::kSecret;
  const auto is_lost = [&](std::string_view text) {
    return has_ciphertext(text) && (is_secret || !is_sops_file(text));
  };
  if (auto steps = steps_to_text(object.body, is_lost)) return steps;
  if (at(object.body, "sops.mac").is_string()) return ".sops";
  if (!is_secret && object.key != kinds::kConfigMap) return std::nullopt;
  const std::string_view field = is_secret ? "data" : "binaryData";
  const auto steps = steps_to_text(at(object.body, field), [&](std::string_view text) {
    return is_lost(base64_decode(text).value_or(""));
  });
  return steps ? std::optional{format(".{}{}", field, *steps)} : std::nullopt;
}

}  // namespace

bool has_ciphertext(std::string_view text) {
  constexpr std::string_view kOpening = "ENC[AES256_GCM,data:";
  const auto is_base64 = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '+' || c == '/' || c == '=';
  };
  for (auto start = text.find(kOpening); start != text.npos; start = text.find(kOpening, start + 1)) {
    // Prose about SOPS has dots or the like here.
    const std::string_view rest = text.substr(start + kOpening.size());
    const auto* end = std::ranges::find_if_not(rest, is_base64);
    if (end != rest.end() && (*end == ',' || *end == ']')) return true;
  }
  return false;
}

std::optional<std::string> find_ciphertext(const Json& value) {
  auto steps = steps_to_text(value, has_ciphertext);
  if (steps && steps->starts_with('.')) steps->erase(0, 1);
  return steps;
}

bool is_decrypted_in_cluster(std::string_view kind) {
  return !has_ciphertext(kind) && contains(lowercase(kind), "sops");
}

Diagnostic encrypted_values(const std::string& shown, std::string_view path) {
  return {
      .code = "encrypted-values",
      .message = format("{} is encrypted with SOPS", path.empty() ? shown : format("{} in {}", path, shown)),
      .help = "give it in a values file as sops wrote it, with its `sops` metadata"};
}

Diagnostics refuse_ciphertext(const Objects& objects) {
  Diagnostics errors;
  for (const Object& object : objects) {
    const auto steps = steps_to_ciphertext(object);
    if (!steps) continue;
    errors.push_back(
        {.code = "encrypted-manifest",
         .message = format("{} is encrypted with SOPS, in {}", to_string(object.key), steps->substr(1)),
         .where = object.where,
         .help = "give the file as sops wrote it, with -f or as a `path` source"});
    if (errors.size() == limits::kProblems) break;
  }
  return errors;
}

}  // namespace keelson::sources
