#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"

namespace keelson::health {

// The part of kubectl's JSONPath that picks fields: .name, .dotted\.name, ['name'], [0], [-1], [*] and
// [?(@.type=="Ready")].
class JsonPath {
 public:
  static std::optional<JsonPath> parse(std::string_view text);

  // Each value that the path leads to: a string as it is, anything else as JSON. Nulls are left out.
  std::vector<std::string> read(const Json& root) const;

 private:
  enum class Pick { Member, Index, Every, Where };
  struct Segment {
    Pick pick = Pick::Member;
    std::string name;   // The member, or the dotted path that Where compares.
    std::string value;  // What Where compares it with.
    long long index = 0;
  };

  static std::optional<Segment> parse_brackets(std::string_view inside);
  static void descend(const Json& from, const Segment& segment, std::vector<const Json*>& into);

  std::vector<Segment> segments_;
};

// Without the quotes around it, if it has any.
std::string_view unquoted(std::string_view text);

}  // namespace keelson::health
