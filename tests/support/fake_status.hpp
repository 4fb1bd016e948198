#pragma once

#include "base/json.hpp"

namespace keelson::test::fake {

// The status that the object's controller would give it; null for a kind that has none.
Json status_for(const Json& object, bool ready);

}  // namespace keelson::test::fake
