#pragma once

#include <optional>
#include <string_view>

#include "cluster/cluster.hpp"
#include "support/fake_store.hpp"

namespace keelson::test::fake {

// Whether a workload is there, and has Pods that answer.
bool is_serving(const Json& workload);

// Whether the Service is there, and selects a workload that is serving.
bool has_backend(const Store& store, std::string_view ns, std::string_view service);

// The error from a fail-closed webhook without a backend. `operation` is CREATE, UPDATE or DELETE.
std::optional<cluster::Response> call_webhooks(const Store& store, const Json& object,
                                               std::string_view operation);

// Why the server would refuse to store `object`. `live` is null for a new one.
std::optional<cluster::Response> admit(const Store& store, const Json& live, const Json& object);

}  // namespace keelson::test::fake
