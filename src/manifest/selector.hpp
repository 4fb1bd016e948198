#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"

namespace keelson {

// A label selector. The empty one matches everything.
class Selector {
 public:
  // {matchLabels, matchExpressions}
  static Selector from_spec(const Json& spec);

  // A plain map, as a Service has.
  static Selector from_labels(const Json& labels);

  // "app=web,tier in (front,back),!canary", as kubectl's -l takes it.
  static Result<Selector> parse(std::string_view text);

  bool matches(const Json& labels) const;
  bool empty() const { return requirements_.empty(); }

  // The form that parse() and the server's labelSelector read.
  std::string to_query() const;

 private:
  enum class Test { In, NotIn, Exists, DoesNotExist };
  struct Requirement {
    std::string key;
    Test test = Test::In;
    std::vector<std::string> values;
  };
  std::vector<Requirement> requirements_;
};

}  // namespace keelson
