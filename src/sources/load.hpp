#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cluster/api.hpp"
#include "keelson/events.hpp"
#include "keelson/inputs.hpp"
#include "manifest/reader.hpp"
#include "os/runtime.hpp"
#include "sources/history.hpp"

namespace keelson::sources {

// What charts and components are told of the run. Other sources need none of it.
struct Context {
  std::string app;  // The default name of a release.
  std::string ns = "default";
  bool is_upgrade = false;      // For every chart, whatever the record and the cluster hold.
  cluster::Api* api = nullptr;  // Without a cluster, `lookup` finds nothing.
  std::string kube_version;     // Without a cluster: the release to assume. Else the newest known.
  std::vector<std::vector<SourceInfo>> deployed;  // The sources of each deployed revision of the app.
  History history;
  Observer observer;
  bool is_only_checked = false;  // Encrypted manifests then need no key, and the objects must not be applied.
  bool rerenders = false;        // As in Inputs.
  bool leaves_some_out = false;  // By Inputs::only.

  // Says nothing of a source that has no name.
  void tell(const std::string& component, event::Component::Stage stage) const {
    if (observer && !component.empty()) observer(event::Component{component, stage});
  }
};

// Reads every input, keeping their order, and reports every problem. Finding no objects is an error too,
// unless there is a cluster and every input is a chart: its values may switch everything off.
Manifests load(os::Runtime& runtime, const Inputs& inputs, const Context& context = {});

// The first input that can be read only once: standard input, or a pipe.
std::optional<std::string> stream_among(const Inputs& inputs);

bool may_have_charts(const Inputs& inputs);

// Whether loading has a use for the context.
bool needs_context(const Inputs& inputs);

}  // namespace keelson::sources
