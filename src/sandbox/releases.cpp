#include "sandbox/releases.hpp"

#include <sys/utsname.h>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "os/download.hpp"
#include "os/process.hpp"

namespace keelson::sandbox {
namespace {

constexpr std::size_t kLargestProgram = 512 * os::kMebibyte;
constexpr std::size_t kLargestListing = os::kMebibyte;

// `listing` is a bare checksum, or sha256sum's output for many files.
std::string_view checksum_for(std::string_view listing, std::string_view file) {
  for (const std::string_view line : split(listing, '\n')) {
    const auto words = split(trim(line), ' ');
    if (words.size() == 1 || (!words.empty() && words.back() == file)) return words[0];
  }
  return {};
}

Result<> fetch_verified(os::Runtime& runtime, const std::string& url, const std::string& listing_url,
                        const os::Path& destination) {
  const auto listing = os::download(runtime, listing_url, kLargestListing);
  if (!listing) return listing.error();
  const auto bytes = os::download(runtime, url, kLargestProgram);
  if (!bytes) return bytes.error();
  if (sha256_hex(*bytes) != checksum_for(*listing, destination.filename().string())) {
    return Diagnostic{.code = "checksum-mismatch",
                      .message = format("{} does not match its published checksum", os::redact_url(url))};
  }
  return os::write_file(destination, *bytes, os::Access::Program);
}

Result<std::string> full_version(os::Runtime& runtime, const std::string& releases,
                                 const std::string& version) {
  if (split(version, '.').size() == 3) return version;
  const auto latest = os::download(runtime, format("{}/stable-{}.txt", releases, version), kLargestListing);
  if (!latest) return latest.error();
  return parse_release(trim(*latest));
}

Result<> download_etcd(os::Runtime& runtime, const std::string& releases, const os::Path& bin) {
  const std::string release = format("{}/v{}", releases, kEtcdRelease);
  const std::string name = format("etcd-v{}-linux-{}", kEtcdRelease, release_architecture());
  const os::Path archive = bin / (name + ".tar.gz");
  if (auto fetched =
          fetch_verified(runtime, format("{}/{}.tar.gz", release, name), release + "/SHA256SUMS", archive);
      !fetched) {
    return fetched;
  }
  const auto unpacked = os::run(runtime, {.program = "tar",
                                          .arguments = {"-xzf", archive, "-C", bin, "--no-same-owner",
                                                        "--strip-components=1", name + "/etcd"}});
  std::error_code ignored;
  remove(archive, ignored);
  if (!unpacked) return unpacked.error();
  if (unpacked->succeeded()) return {};
  return Diagnostic{.code = "sandbox-programs-missing",
                    .message = format("cannot unpack etcd: {}", trim(unpacked->err))};
}

}  // namespace

std::string release_architecture() {
  utsname system{};
  ::uname(&system);
  const std::string machine = system.machine;
  if (machine == "x86_64") return "amd64";
  return machine == "aarch64" ? "arm64" : machine;
}

Result<> download_releases(os::Runtime& runtime, const ProgramSources& sources, const std::string& version,
                           const os::Path& bin) {
  const auto release = full_version(runtime, sources.kubernetes_releases, version);
  if (!release) return release.error();
  std::error_code reported_by_the_first_write;
  create_directories(bin, reported_by_the_first_write);
  for (const char* program : {"kube-apiserver", "kube-controller-manager", "kubectl"}) {
    const std::string url = format("{}/v{}/bin/linux/{}/{}", sources.kubernetes_releases, *release,
                                   release_architecture(), program);
    if (auto fetched = fetch_verified(runtime, url, url + ".sha256", bin / program); !fetched) return fetched;
  }
  return download_etcd(runtime, sources.etcd_releases, bin);
}

}  // namespace keelson::sandbox
