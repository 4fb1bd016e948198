#pragma once

#include <string>

namespace keelson::report {

enum class Format { Text, Names, JsonLines };

enum class Verbosity { Quiet, Normal, Verbose };

struct Options {
  Format format = Format::Text;
  Verbosity verbosity = Verbosity::Normal;
  std::string suffix;           // Ends each result of a dry run, as " (server dry run)" does.
  bool can_be_repeated = true;  // A saved plan cannot, once it has begun.
};

}  // namespace keelson::report
