#include "sources/source_reader.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "sources/charts/value_mask.hpp"
#include "sources/files.hpp"
#include "sources/kustomize.hpp"
#include "sources/patches.hpp"

namespace keelson::sources {
namespace {

void mask_diagnostics(Diagnostics& diagnostics, const std::vector<std::string>& decrypted) {
  for (Diagnostic& diagnostic : diagnostics) {
    // What sops says holds no clear text, and must name the file.
    if (decrypted.empty() || diagnostic.code == "sops-failed") continue;
    ValueMask mask{diagnostic.where.file};
    mask.hide_decrypted(decrypted);
    diagnostic.message = mask(diagnostic.message).text;
    for (std::string& note : diagnostic.notes) note = mask(note).text;
  }
}

}  // namespace

Manifests SourceReader::read(const Downloads& downloads, Keep keep) {
  const std::string& location = source_.location;
  if (source_.type == Source::Type::Kustomization) return read_kustomization(runtime_, location);
  if (location != "-" && !is_url(location) && source_.sha256.empty())
    return read_path(runtime_, sops_, location, source_.recursive, keep);
  const auto bytes = downloads.fetch(source_);
  if (!bytes) return {.diagnostics = {bytes.error()}};
  return sops_.read(*bytes, shown_name(location), keep);
}

std::vector<Patch> SourceReader::patches(Manifests& part) {
  auto read = read_patches(runtime_, sops_, source_.patches);
  if (read) return std::move(*read);
  append(part, {.diagnostics = read.error()});
  return {};
}

void SourceReader::patch(const std::string& ns, Manifests& part) {
  apply_patches(runtime_, patches(part), source_.ns.empty() ? ns : source_.ns, part);
}

void SourceReader::finish(Manifests& part, SourceInfo& info) const {
  std::vector<std::string>& decrypted = info.details.decrypted;
  for (std::string& value : sops_.decrypted()) decrypted.push_back(std::move(value));
  // A chart that reuses its recorded rendering or values has them already.
  std::ranges::sort(decrypted);
  decrypted.erase(std::unique(decrypted.begin(), decrypted.end()), decrypted.end());
  mask_diagnostics(part.diagnostics, decrypted);
}

}  // namespace keelson::sources
