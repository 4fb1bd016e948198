#pragma once

#include <map>
#include <string>
#include <string_view>

#include "keelson/diagnostic.hpp"

namespace keelson::sources {

// Contents by relative path.
using FileTree = std::map<std::string, std::string, std::less<>>;

// The files of a chart's archive, less the folder that holds them all. Nothing is written to disk.
// `allowance` bounds their size, and is reduced by it.
Result<FileTree, std::string> unpack_chart(std::string_view bytes, std::size_t& allowance);

}  // namespace keelson::sources
