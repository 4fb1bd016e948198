#pragma once

#include <array>
#include <string_view>

#include "base/json.hpp"

// Each target reads any bytes as keelson would, and throws if a property does not hold.
namespace keelson::fuzz {

void annotations(std::string_view bytes);
void kubeconfig(std::string_view bytes);
void manifests(std::string_view bytes);
void records(std::string_view bytes);
void watch(std::string_view bytes);

struct Target {
  const char* name;  // Also of its corpus and its dictionary.
  void (*run)(std::string_view bytes);
};

inline constexpr std::array kTargets{Target{"annotations", annotations}, Target{"kubeconfig", kubeconfig},
                                     Target{"manifests", manifests}, Target{"records", records},
                                     Target{"watch", watch}};

void require(bool holds, const char* property);

// Equal, but for how numbers are stored and their last digit.
bool same_value(const Json& a, const Json& b);

}  // namespace keelson::fuzz
