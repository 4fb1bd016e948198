#pragma once

#include <memory>
#include <string>

#include "report/console.hpp"
#include "report/options.hpp"
#include "report/progress.hpp"

namespace keelson::report {

// How a run looks while it goes on. Time comes in as a value, so that tests need no clock.
class Display {
 public:
  virtual ~Display() = default;

  // After `progress` has recorded it.
  virtual void show(const Event& event) = 0;

  // Whole lines for stderr, which stay.
  virtual void say(const std::string& text) = 0;

  virtual void tick(Instant now) = 0;

  // Leaves the console ready for the summary.
  virtual void close() = 0;
};

// For pipes and logs: lines are only ever added.
std::unique_ptr<Display> make_plain_display(const Progress& progress, Options options, Console console);

// For a terminal: a few lines, redrawn in place.
std::unique_ptr<Display> make_live_display(const Progress& progress, Options options, Console console);

}  // namespace keelson::report
