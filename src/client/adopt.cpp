#include "ops/adopt.hpp"

#include "client/state.hpp"

namespace keelson {

Outcome Client::adopt(const AdoptOptions& options, const Control& control) {
  return state_->operate_on(options.app, options.timeout, control,
                            [&](const ops::Session& session) { ops::adopt(session, options); });
}

}  // namespace keelson
