#pragma once

#include <string>
#include <vector>

#include "check/stages.hpp"

namespace keelson::check {

// Each object of a Subject as its author wrote it, by ObjectId.
Objects originals_of(const Subject& subject, Objects written);

struct StageText {
  std::string yaml;
  bool is_server_side = false;   // Something in it is too large for a client-side apply.
  bool takes_namespace = false;  // kubectl is to be given -n.
  Diagnostics warnings;          // One for each object that had to be changed.
};

// Documents keep their text, unless kubectl would fail on it.
StageText text_of(const Subject& subject, const Objects& originals, const Stage& stage);

}  // namespace keelson::check
