#pragma once

#include <string>
#include <string_view>

#include "keelson/diagnostic.hpp"
#include "keelson/object_key.hpp"

namespace keelson {

// How flags name objects: "KIND[.GROUP][/NAME]", with the kind in any case.
class ObjectPattern {
 public:
  static Result<ObjectPattern> parse(std::string_view text);
  bool matches(const ObjectKey& key) const;

 private:
  std::string kind_, name_;
};

}  // namespace keelson
