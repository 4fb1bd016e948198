#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "keelson/plan.hpp"
#include "report/console.hpp"
#include "report/options.hpp"

// A plan in each of its formats. Whatever a name holds, it stays text.
namespace keelson::report {

// "create", "change", "migrate", ...
std::string_view verb_of(const Change& change);

std::string render(const Plan& plan, Style style = {}, Verbosity verbosity = Verbosity::Normal);

// Of these changes, what would be kept and what would be lost for good, each under a heading.
std::string render_stakes(const std::vector<Change>& changes, Style style = {});

// What one of the plan's changes waits for and what waits for it, with the reasons.
std::string render_reasons(const Plan& plan, std::size_t change, Style style = {});

JsonObject json_of(const Change& change);
JsonArray json_of_losses(const std::vector<Change>& changes);
JsonObject json_of(const Plan& plan);

std::string dot_of(const Plan& plan);
std::string mermaid_of(const Plan& plan);

// One page that loads nothing.
std::string html_of(const Plan& plan);

}  // namespace keelson::report
