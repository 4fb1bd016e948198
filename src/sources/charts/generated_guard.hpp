#pragma once

#include <functional>

#include "cluster/api.hpp"
#include "manifest/reader.hpp"
#include "sources/charts/generated.hpp"

namespace keelson::sources {

struct GeneratedGuard {
  cluster::Api& api;
  const Catalog& served;
  std::string ns;  // The release's.
  bool keeps = false;
  const Objects& recorded;
  std::function<Objects()> render_again;  // With the same input, and patched.

  // Warns of live Secrets that `part` would replace with generated values, or keeps the earlier values.
  void protect(Manifests& part) const;
};

}  // namespace keelson::sources
