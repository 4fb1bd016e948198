#include "sources/sops/sops.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "manifest/kinds.hpp"
#include "manifest/yaml/parser.hpp"
#include "manifest/yaml/yaml.hpp"
#include "sources/files.hpp"
#include "sources/renderer.hpp"
#include "sources/sops/ciphertext.hpp"

namespace keelson::sources {
namespace {

Result<std::string> run_sops(os::Runtime& runtime, std::string_view sealed, const Location& where) {
  if (!os::find_program("sops")) {
    return Diagnostic{
        .code = "program-not-found",
        .message = format("{} is encrypted with SOPS, and sops is not on the PATH", where.file),
        .where = where,
        .help = "install it: see https://github.com/getsops/sops/releases, or take conda-forge's `go-sops`"};
  }
  const auto folder = os::TemporaryFolder::create("keelson-sops");
  if (!folder) return folder.error();
  const std::string copy = folder->path() / "encrypted";
  if (const auto written = os::write_file(copy, sealed); !written) return written.error();
  const std::string type = looks_like_json(sealed) && parse_json(sealed) ? "json" : "yaml";
  auto exit =
      run_renderer(runtime, {"sops", {"--decrypt", "--input-type", type, "--output-type", type, copy}});
  if (!exit) return exit.error();
  if (exit->succeeded()) return std::move(exit->out);
  auto notes = error_lines(replace_all(exit->err, copy, where.file));
  if (notes.empty()) notes.push_back("sops " + to_string(*exit));
  return Diagnostic{.code = "sops-failed",
                    .message = format("cannot decrypt {}", where.file),
                    .where = where,
                    .notes = std::move(notes),
                    .help = contains(exit->err, "MAC mismatch")
                                ? "it was changed without sops: restore it, and change it with `sops edit`"
                                : "give sops one of the file's keys, as with SOPS_AGE_KEY_FILE"};
}

// None if more than its data is encrypted.
std::optional<Json> blanked(Json body) {
  const ObjectKey key = key_of(body);
  erase_at(body, "sops");
  for (const std::string_view field : {"data", "stringData", "binaryData"}) {
    Json* entries = key == kinds::kSecret || key == kinds::kConfigMap ? find_at(body, field) : nullptr;
    if (entries == nullptr || !entries->is_object()) continue;
    for (auto& entry : entries->get_object()) {
      if (has_ciphertext(text_at(entry.value()))) entry.value() = "";
    }
  }
  if (find_ciphertext(body)) return std::nullopt;
  return body;
}

}  // namespace

// One document of a file.
struct Sops::Part {
  std::string text;
  int line = 1;
  Json sealed;  // Its value, if it has SOPS metadata.

  std::string_view mac() const { return text_at(sealed, "sops.mac"); }
};

// Empty if none has SOPS metadata.
std::vector<Sops::Part> Sops::parts_of(std::string_view bytes, const std::string& file) {
  if (!has_ciphertext(bytes)) return {};
  const Documents documents{bytes, file};
  if (!documents.diagnostics().empty()) return {};
  DocumentParser parser{file, bytes.size()};
  std::vector<Part> parts;
  for (const Document& document : documents.all()) {
    Part& part = parts.emplace_back(Part{std::string{document.text}, document.line});
    auto parsed = parser.parse(document);
    if (!parsed || !has_ciphertext(text_at(parsed->value, "sops.mac")) ||
        is_decrypted_in_cluster(text_at(parsed->value, "kind"))) {
      continue;
    }
    part.line = parsed->line;
    part.sealed = std::move(parsed->value);
  }
  if (std::ranges::all_of(parts, [](const Part& part) { return part.sealed.is_null(); })) return {};
  return parts;
}

void Sops::remember(const Json& sealed, const Json& clear, bool is_base64) {
  if (has_ciphertext(text_at(sealed)) && !clear.is_bool() && !clear.is_null()) {
    const std::string text = clear.is_string() ? string_at(clear) : to_json(clear);
    const std::string decoded = is_base64 ? base64_decode(text).value_or("") : "";
    for (const std::string& value : {text, find_invalid_utf8(decoded) == decoded.npos ? decoded : ""}) {
      if (!trim(value).empty()) decrypted_.insert(value);
    }
  }
  for (std::size_t i = 0; i < std::min(items_at(sealed).size(), items_at(clear).size()); ++i)
    remember(items_at(sealed)[i], items_at(clear)[i], is_base64);
  for (const auto& entry : members_at(sealed)) remember(entry.value(), member(clear, entry.key()), is_base64);
}

void Sops::remember_object(Json sealed, const Json& clear) {
  for (const char* path : {"apiVersion", "kind", "metadata.name", "metadata.namespace"})
    erase_at(sealed, path);
  const std::string_view encoded = key_of(clear) == kinds::kSecret ? "data" : "binaryData";
  for (const auto& entry : members_at(sealed))
    remember(entry.value(), member(clear, entry.key()), entry.key() == encoded);
}

// The documents that were encrypted together share their MAC, so files may have been joined since.
Result<> Sops::decrypt(std::vector<Part>& parts, const std::string& file, bool are_objects) {
  for (auto first = parts.begin(); first != parts.end();) {
    const auto end =
        std::find_if(first, parts.end(), [&](const Part& part) { return part.mac() != first->mac(); });
    if (first->sealed.is_null()) {
      first = end;
      continue;
    }
    std::vector<std::string> texts;
    std::for_each(first, end, [&](const Part& part) { texts.push_back(part.text); });
    const Location where{file, first->line};
    const auto clear = run_sops(runtime_, join(texts, "\n---\n"), where);
    if (!clear) return clear.error();
    const Documents documents{*clear, file};
    if (documents.all().size() != texts.size()) {
      return Diagnostic{.code = "sops-failed",
                        .message = format("sops gave {} for the {} of {}",
                                          count_of(documents.all().size(), "document"), texts.size(), file),
                        .where = where};
    }
    for (const Document& document : documents.all()) {
      Part& part = *first++;
      part.text = document.text;
      const auto value = parse_yaml(part.text, file);
      if (!value) return value.error();
      are_objects ? remember_object(part.sealed, *value) : remember(part.sealed, *value, false);
    }
  }
  return {};
}

Manifests Sops::read(std::string_view bytes, const std::string& file, Keep keep) {
  std::vector<Part> parts = parts_of(bytes, file);
  if (parts.empty()) return read_manifests(bytes, file, keep);
  if (const auto done = mode_ == ForManifests::Decrypt ? decrypt(parts, file, true) : Result<>{}; !done)
    return {.diagnostics = {done.error()}};
  Manifests all;
  for (Part& part : parts) {
    const bool is_sealed = !part.sealed.is_null();
    if (is_sealed && mode_ == ForManifests::Blank) {
      const auto body = blanked(part.sealed);
      if (!body) {
        all.diagnostics.push_back({.severity = Severity::Note,
                                   .code = "not-decrypted",
                                   .message = "this document is encrypted with SOPS, so it is not checked",
                                   .where = {file, part.line}});
        continue;
      }
      part.text = to_json(*body);
    }
    // sops writes a document that holds only comments as an empty map.
    if (is_sealed && members_at(part.sealed).size() == 1) continue;
    Manifests one = read_manifests(part.text, file, Keep::Values);
    const auto place = [&](Location& where) { where.line = part.line + (is_sealed ? 0 : where.line - 1); };
    for (Object& object : one.objects) place(object.where);
    for (Diagnostic& diagnostic : one.diagnostics) place(diagnostic.where);
    append(all, std::move(one));
  }
  return all;
}

Result<std::string> Sops::clear_text(std::string_view bytes, const std::string& file) {
  std::vector<Part> parts = parts_of(bytes, file);
  if (parts.empty()) return std::string{bytes};
  if (const auto done = decrypt(parts, file, false); !done) return done.error();
  std::string text;
  for (const Part& part : parts) {
    if (!text.empty()) text += text.ends_with('\n') ? "---\n" : "\n---\n";
    text += part.text;
  }
  return text;
}

bool has_sealed_objects(const Manifests& manifests) {
  return std::ranges::count(manifests.diagnostics, "not-decrypted", &Diagnostic::code) > 0;
}

}  // namespace keelson::sources
