#pragma once

#include "base/json.hpp"
#include "sandbox/pod_script.hpp"

namespace keelson::sandbox {

// The reply to an AdmissionReview or a ConversionReview. Only a mutating webhook may send a patch.
Json answer_review(const Json& review, const BackendScript& script, bool may_mutate);

}  // namespace keelson::sandbox
