#pragma once

#include <string>
#include <vector>

#include "rehearsal/rehearsal.hpp"
#include "report/console.hpp"

namespace keelson::rehearsal {

// One line.
std::string render(const Stage& stage, report::Style style);

// What follows the stages' lines: the failures, what was not proven, and the verdict.
std::string render(const Verdict& verdict, report::Style style);

// A suite for each verdict, and a case for each stage.
std::string to_junit(const std::vector<Verdict>& verdicts);

}  // namespace keelson::rehearsal
