#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "tally.hpp"

namespace keelson::ops::world {

// Plays the life of a random app, from install to delete, among slow and failing controllers and in bad
// weather. Returns the promises that keelson broke. `log` gets each run, request and ending.
std::vector<std::string> play_life(unsigned seed, Tally& tally, std::ostream* log = nullptr);

}  // namespace keelson::ops::world
