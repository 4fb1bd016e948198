#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/bundle.hpp"

// How kubectl waits for things.
namespace keelson::check {

// kubectl's words, before those that name the object: {"wait", "--for=condition=Ready"}.
using KubectlVerb = std::vector<std::string>;

// Nothing for an object that is ready at once, or whose readiness kubectl cannot tell.
std::optional<KubectlVerb> wait_for_ready(const Object& object);

// A webhook that fails open is skipped in silence until it has a CA, so no probe shows that it is missing.
std::optional<KubectlVerb> wait_for_injected_ca(const Object& configuration);

// A bare Pod is refused until a controller has made the default account of its new Namespace.
std::optional<graph::ObjectId> namespace_that_makes_account(const graph::Bundle& bundle, const Object& pod);

}  // namespace keelson::check
