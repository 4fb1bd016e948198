#pragma once

#include <string>

#include "report/console.hpp"

namespace keelson::test {

// A console whose streams are pipes into strings.
struct CapturedConsole {
  std::string out, err;
  report::Console console{.out = {.write = [this](std::string_view text) { out += text; }},
                          .err = {.write = [this](std::string_view text) { err += text; }}};

  void become_terminal(report::ScreenSize size) {
    console.out.size = console.err.size = [size] { return size; };
  }
};

}  // namespace keelson::test
