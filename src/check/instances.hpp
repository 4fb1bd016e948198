#pragma once

#include "graph/bundle.hpp"
#include "schema/validate.hpp"

namespace keelson::check {

// The server validates an instance only after these, and mutating policies, have had their turn.
bool has_mutating_webhook(const graph::Bundle& bundle, const Json& crd);

// If it `is_mutated`, a missing field is only a warning.
Diagnostics judge_instance(const Object& instance, const schema::Validator& validator, bool is_mutated);

}  // namespace keelson::check
