#include "manifest/pattern.hpp"

#include "base/text.hpp"

namespace keelson {

Result<ObjectPattern> ObjectPattern::parse(std::string_view text) {
  const auto parts = split(text, '/');
  if (parts.empty() || parts.size() > 2 || includes(parts, "")) {
    return Diagnostic{.code = "bad-option",
                      .message = format("\"{}\" does not name objects", text),
                      .help = "write KIND or KIND/NAME, such as deployment/web"};
  }
  ObjectPattern pattern;
  pattern.kind_ = lowercase(parts.front());
  if (parts.size() == 2) pattern.name_ = parts.back();
  return pattern;
}

bool ObjectPattern::matches(const ObjectKey& key) const {
  return (name_.empty() || name_ == key.name) &&
         (kind_ == lowercase(key.kind) || kind_ == lowercase(to_string(key.group_kind())));
}

}  // namespace keelson
