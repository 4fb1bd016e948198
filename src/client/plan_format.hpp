#pragma once

#include <string>
#include <string_view>

#include "client/state.hpp"

// The file of a saved plan, as docs/storage.md has it. All pure.
namespace keelson {

inline constexpr int kPlanFormat = 1;

std::string encode_plan(const SavedPlan::Contents& plan);

// Refuses what is no plan, is damaged, or is of a newer format. `file` is for errors.
Result<SavedPlan::Contents> decode_plan(std::string_view bytes, const std::string& file);

}  // namespace keelson
