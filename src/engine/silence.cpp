#include "engine/silence.hpp"

#include "base/tasks.hpp"
#include "base/text.hpp"

namespace keelson::engine {
namespace {

constexpr Duration kTimeToAnswer = 5s;

}  // namespace

std::optional<std::string> cause_of_silence(cluster::Api& api) {
  std::optional<std::string> cause = "no reply within " + format_duration(kTimeToAnswer);
  within(api.loop(), kTimeToAnswer, [&] {
    // Past the throttle, which the requests of the run may have closed.
    for (Backoff backoff{api.loop(), 100ms, 1s};; backoff.pause()) {
      const cluster::Exchange exchange = api.cluster().send({.path = "/version"});
      if (exchange && exchange->status < 500) return cause.reset();
      cause = (exchange ? cluster::classify(*exchange) : cluster::classify(exchange.error())).message;
    }
  });
  return cause;
}

void blame_silence(Diagnostic& stall, const std::string& cause) {
  std::erase(stall.notes, cause);
  stall.notes.push_back(format("the server has stopped answering, so its state is not known: {}", cause));
  stall.help = "run the same command again when the server is back";
}

}  // namespace keelson::engine
