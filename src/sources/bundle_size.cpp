#include "sources/bundle_size.hpp"

#include <algorithm>
#include <system_error>

#include "base/text.hpp"
#include "sources/files.hpp"

namespace keelson::sources {
namespace {

// Fewer bytes cannot spell an apiVersion, a kind and a name.
constexpr std::size_t kSmallestObject = 32;

// A List counts as one.
std::size_t least_objects_in(std::string_view bytes) {
  const Documents documents{bytes, {}};
  return static_cast<std::size_t>(std::ranges::count_if(
      documents.all(), [](const Document& document) { return contains(document.text, "kind"); }));
}

}  // namespace

void BundleSize::add(const Manifests& part) {
  bytes += part.bytes;
  objects += part.objects.size();
}

Result<> BundleSize::check() const {
  if (bytes <= kLargestBundle && objects <= kMostObjects) return {};
  return Diagnostic{
      .code = "bundle-too-large",
      .message = bytes > kLargestBundle
                     ? format("the bundle is larger than the limit of {} MiB", kLargestBundle / os::kMebibyte)
                     : format("the bundle has more than the limit of {} objects", kMostObjects),
      .notes = {"the limit is on all files and sources together"},
      .help = "check that the input names only what is meant; if so, split it into several apps"};
}

Result<> check_size_of_files(os::Runtime& runtime, const std::vector<Source>& sources) {
  BundleSize size;
  std::vector<os::Path> files;
  for (const Source& source : sources) {
    if (source.type != Source::Type::Manifests || source.location == "-" || is_url(source.location)) continue;
    for (const Result<os::Path>& file : manifest_files(source.location, source.recursive)) {
      // A pipe has no size. What cannot be read, or is too large by itself, gets an error of its own later.
      std::error_code error;
      const std::size_t bytes = file ? std::filesystem::file_size(*file, error) : 0;
      if (!file || error || bytes > kLargestInput) continue;
      size.bytes += bytes;
      files.push_back(*file);
    }
  }
  for (const os::Path& file : files) {
    if (!size.check() || size.bytes <= kMostObjects * kSmallestObject) break;
    if (const auto bytes = os::read_file(runtime, file, kLargestInput))
      size.objects += least_objects_in(*bytes);
  }
  return size.check();
}

Result<> check_size(const Manifests& bundle) {
  const auto refusal = std::ranges::find(bundle.diagnostics, "bundle-too-large", &Diagnostic::code);
  if (refusal != bundle.diagnostics.end()) return *refusal;
  return BundleSize{bundle.bytes, bundle.objects.size()}.check();
}

}  // namespace keelson::sources
