#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "base/json.hpp"

namespace keelson::engine {

// Masks the values of known Secrets in words that come from outside: a server's, a webhook's, a log's.
// A text costs in proportion to its length, however many values are known.
class Redactor {
 public:
  void learn(const Json& secret);
  void learn_value(std::string value);
  std::string operator()(std::string text) const;

  // The known values that would be masked in it.
  std::set<std::string> values_in(std::string_view text) const;

 private:
  void index(const std::vector<std::string>& spellings) const;
  void each_match(std::string_view text, const std::function<void(std::string_view)>& visit) const;

  std::vector<std::string> values_;
  std::set<std::string, std::less<>> keys_;

  // Encodings are several times a value's size. So only hashes are kept, whose clash could only mask more,
  // and a value is encoded only once a text is long enough to hold it.
  mutable std::multimap<std::size_t, std::size_t> unencoded_;  // Sizes, and places in values_.
  mutable std::unordered_set<std::size_t> hashes_;
  mutable std::unordered_map<std::size_t, std::vector<std::size_t>> lengths_;  // By the hash of the start.
};

}  // namespace keelson::engine
