#pragma once

#include <string>

#include "sources/lock/downloads.hpp"
#include "sources/patches.hpp"
#include "sources/sops/sops.hpp"

namespace keelson::sources {

// What is done for one source, whatever its sort, other than rendering a chart.
class SourceReader {
 public:
  SourceReader(os::Runtime& runtime, const Source& source, Sops::ForManifests mode)
      : runtime_(runtime), source_(source), sops_(runtime, mode) {}

  // For any sort but a chart.
  Manifests read(const Downloads& downloads, Keep keep);

  // Problems go to `part`.
  std::vector<Patch> patches(Manifests& part);

  // `ns` is the run's.
  void patch(const std::string& ns, Manifests& part);

  // Tells `info` what was decrypted, and hides that in the diagnostics.
  void finish(Manifests& part, SourceInfo& info) const;

 private:
  os::Runtime& runtime_;
  const Source& source_;
  Sops sops_;
};

}  // namespace keelson::sources
