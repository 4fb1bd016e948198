#pragma once

#include "base/text.hpp"
#include "manifest/kinds.hpp"
#include "operator/jq/jq.hpp"

namespace keelson::modules {

// For a filter that has failed on an object. `filter` says which one.
inline Diagnostic explain(const JqError& error, std::string_view filter, const ObjectKey& object) {
  Diagnostic failed{.code = "jq-failed",
                    .message = format("on {}, {} {}", to_string(object), filter, error.what)};
  if (error.detail.empty()) return failed;
  failed.notes = {object == kinds::kSecret ? "jq's message is left out, as it may quote the Secret"
                                           : error.detail};
  return failed;
}

}  // namespace keelson::modules
