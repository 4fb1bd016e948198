#pragma once

#include <string>

#include "cluster/api.hpp"
#include "operator/journal.hpp"
#include "operator/operator.hpp"

namespace keelson::modules {

class AppClient;
class HookRunner;
class Jq;

using Done = Result<void, Diagnostics>;

inline Done as_done(Diagnostics errors) { return errors.empty() ? Done{} : Done{std::move(errors)}; }
inline Done as_done(const Result<>& result) { return result ? Done{} : Done{Diagnostics{result.error()}}; }

// What every part of a running operator has at hand.
struct Context {
  cluster::Api& api;
  const Options& options;  // Its namespace is never empty.
  Journal& journal;
  AppClient& client;
  HookRunner& hooks;
  Jq& jq;

  Loop& loop() const { return api.loop(); }

  // These two are stored formats. The first names the Lease, and the ConfigMap of managed modules.
  std::string own_name() const { return "keelson-operator." + options.config_map; }
  std::string label() const { return options.ns + ".operator.keelson.dev/" + options.config_map; }
};

}  // namespace keelson::modules
