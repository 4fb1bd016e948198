#include "fuzz/targets.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

namespace keelson::fuzz {

void require(bool holds, const char* property) {
  if (!holds) throw std::logic_error(std::string{"it does not hold that "} + property);
}

bool same_value(const Json& a, const Json& b) {
  if (a.is_number() && b.is_number() && (a.is_double() || b.is_double())) {
    const auto x = a.to_number<double>(), y = b.to_number<double>();
    return std::abs(x - y) <= 1e-14 * std::abs(x) + 1e-300;
  }
  if (a.is_array() && b.is_array()) return std::ranges::equal(a.get_array(), b.get_array(), same_value);
  if (!a.is_object() || !b.is_object()) return a == b;
  return std::ranges::equal(a.get_object(), b.get_object(), [](const auto& x, const auto& y) {
    return x.key() == y.key() && same_value(x.value(), y.value());
  });
}

}  // namespace keelson::fuzz
