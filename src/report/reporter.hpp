#pragma once

#include <memory>
#include <string_view>

#include "keelson/events.hpp"
#include "report/console.hpp"
#include "report/options.hpp"

namespace keelson::report {

// Tells the user about one operation. Print nothing else to the console until finish() has returned.
class Reporter {
 public:
  virtual ~Reporter() = default;

  virtual void on(const Event& event) = 0;

  // Prints the failures and a summary. `operation` is a command's name, such as "apply".
  virtual void finish(const Outcome& outcome, std::string_view operation) = 0;

  Observer observer() {
    return [this](const Event& event) { on(event); };
  }
};

std::unique_ptr<Reporter> make_reporter(const Options& options, const Console& console = standard_console());

}  // namespace keelson::report
