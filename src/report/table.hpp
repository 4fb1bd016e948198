#pragma once

#include <string>
#include <vector>

#include "report/console.hpp"

namespace keelson::report {

using Row = std::vector<std::string>;

// Columns aligned as kubectl aligns them. The first row is the header. Cells are made printable.
std::string render_table(std::vector<Row> rows, Style style = {});

}  // namespace keelson::report
