#include <utility>

#include "base/encoding.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "manifest/yaml/parser.hpp"
#include "manifest/yaml/yaml.hpp"
#include "sources/files.hpp"
#include "sources/patches.hpp"
#include "sources/sops/ciphertext.hpp"

namespace keelson::sources {
namespace {

Diagnostic invalid_patch(std::string message, const Location& where, std::string help = {}) {
  return {.code = "invalid-patch", .message = std::move(message), .where = where, .help = std::move(help)};
}

// The fields of a target are regular expressions.
std::string literally(std::string_view text) {
  std::string pattern;
  for (const char c : text) {
    if (contains(R"(\.+*?()|[]{}^$)", {&c, 1})) pattern += '\\';
    pattern += c;
  }
  return pattern.empty() ? "^$" : pattern;
}

Json target_named_by(const Json& body) {
  const ObjectKey key = key_of(body);
  JsonObject target{{"kind", literally(key.kind)}, {"name", literally(key.name)}};
  if (!key.ns.empty()) target["namespace"] = literally(key.ns);
  if (const std::string_view api_version = text_at(body, "apiVersion"); !api_version.empty()) {
    target["group"] = literally(key.group);
    target["version"] = literally(version_of(api_version));
  }
  return target;
}

Result<Patch> patch_of(Json body, const Json& target, const Location& where) {
  if (find_ciphertext(body))
    return invalid_patch("this patch holds ciphertext that sops cannot decrypt", where);
  if (body.is_array()) {
    if (!target.is_null()) return Patch{std::move(body), target, where};
    return invalid_patch("a JSON 6902 patch does not say which objects it is for", where,
                         "give it a `target`");
  }
  if (const ObjectKey key = key_of(body); key.kind.empty() || key.name.empty()) {
    return invalid_patch("this patch is neither a list of operations nor an object with a kind and a name",
                         where, "give it `kind` and `metadata.name`; with a `target`, any name will do");
  }
  Json chosen = target.is_null() ? target_named_by(body) : target;
  return Patch{std::move(body), std::move(chosen), where};
}

Result<> add_patches(os::Runtime& runtime, Sops& sops, const SourcePatch& given,
                     std::vector<Patch>& patches) {
  const auto target = parse_yaml(given.target);
  if (!target || !(target->is_null() || target->is_object()))
    return invalid_patch("the target of this patch is not a map", given.where);
  const auto bytes = given.path.empty() ? Result<std::string>{given.patch}
                                        : os::read_file(runtime, given.path, kLargestInput);
  const auto text =
      bytes ? sops.clear_text(*bytes, given.path.empty() ? given.where.file : given.path) : bytes;
  if (!text) return text.error();
  const Documents documents{*text, given.path};
  if (has_errors(documents.diagnostics())) return documents.diagnostics().front();
  DocumentParser parser{given.path, text->size()};
  const std::size_t before = patches.size();
  for (const Document& document : documents.all()) {
    auto parsed = parser.parse(document);
    if (!parsed) return parsed.error();
    if (parsed->value.is_null()) continue;
    auto patch = patch_of(std::move(parsed->value), *target,
                          given.where.file.empty() ? Location{given.path, parsed->line} : given.where);
    if (!patch) return patch.error();
    patches.push_back(std::move(*patch));
  }
  if (patches.size() == before) return invalid_patch("this patch is empty", given.where);
  return {};
}

}  // namespace

Result<std::vector<Patch>, Diagnostics> read_patches(os::Runtime& runtime, Sops& sops,
                                                     const std::vector<SourcePatch>& given) {
  std::vector<Patch> patches;
  Diagnostics errors;
  for (const SourcePatch& one : given) {
    auto added = add_patches(runtime, sops, one, patches);
    if (added) continue;
    if (added.error().where.file.empty()) added.error().where = one.where;
    errors.push_back(std::move(added.error()));
  }
  if (!errors.empty()) return errors;
  return patches;
}

std::string with_patches(const std::string& input_digest, const std::vector<Patch>& patches) {
  if (input_digest.empty() || patches.empty()) return input_digest;
  std::string text = input_digest;
  for (const Patch& patch : patches) text += to_canonical_json(patch.target) + to_canonical_json(patch.body);
  return short_digest(text);
}

}  // namespace keelson::sources
