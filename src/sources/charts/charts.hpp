#pragma once

#include <list>
#include <vector>

#include "manifest/selector.hpp"
#include "sources/charts/chart_entry.hpp"
#include "sources/load.hpp"

namespace keelson::sources {

// Renders the charts of one run, each seeing the kinds that the whole run will add. So the first install
// renders as the second does.
class Charts {
 public:
  Charts(os::Runtime& runtime, const Context& context, Helm& helm, const Downloads& downloads)
      : runtime_(runtime), context_(context), helm_(helm), downloads_(downloads) {}

  // Fetches it. Its objects, or why there are none, will go to `part`, and what is known of it to `info`.
  void add(const Source& source, std::vector<Patch> patches, Manifests& part, SourceInfo& info);

  // `parts` and `sources` are those of all sources, as are `namespaces`, for objects that name none.
  // Only the objects that `selector` takes will be installed.
  void render(const std::vector<Manifests>& parts, const std::vector<SourceInfo>& sources,
              std::vector<std::string> namespaces, const Selector& selector);

 private:
  Result<Capabilities> learn_cluster();
  std::string digest_of(const ChartEntry& entry, const Capabilities& capabilities) const;
  Objects brought_for(const ChartEntry& entry, const Question& question) const;
  ClusterView view_for(ChartEntry& entry, const Capabilities& capabilities) const;
  bool has_stale_answers(const ChartEntry& entry) const;
  bool reuse(ChartEntry& entry, const Capabilities& capabilities);
  Manifests render_as(ChartEntry& entry, const Release& release, const Capabilities& capabilities);
  Manifests render_install_or_upgrade(ChartEntry& entry, const Capabilities& capabilities);
  bool render_if_stale(ChartEntry& entry, Capabilities capabilities);
  void assume_unchanged(const Capabilities& served);
  void render_until_settled(Capabilities& capabilities, const std::vector<Manifests>& parts,
                            const Selector& selector);

  void finish(ChartEntry& entry, Result<Json> values, const Capabilities& capabilities, bool is_whole);
  void guard_generated(ChartEntry& entry);

  os::Runtime& runtime_;
  const Context& context_;
  Helm& helm_;
  const Downloads& downloads_;
  Json version_;
  Catalog served_;
  std::list<ChartEntry> entries_;
  const std::vector<Manifests>* parts_ = nullptr;
  std::vector<std::string> namespaces_;  // The default of each part.
};

}  // namespace keelson::sources
