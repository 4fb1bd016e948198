// A controller that owns a CRD, and keeps one instance of it in place. With --once, it makes one pass and
// exits.

#include <chrono>
#include <condition_variable>
#include <csignal>
#include <iostream>
#include <keelson/client.hpp>
#include <keelson/describe.hpp>
#include <keelson/version.hpp>
#include <mutex>
#include <stop_token>
#include <string_view>
#include <thread>

namespace {

constexpr std::string_view kDefinitions = R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: greetings.examples.keelson.dev}
spec:
  group: examples.keelson.dev
  scope: Namespaced
  names: {kind: Greeting, plural: greetings}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, properties: {text: {type: string}}}
)";

constexpr std::string_view kDesired = R"(
apiVersion: examples.keelson.dev/v1
kind: Greeting
metadata: {name: default}
spec: {text: hello}
)";

constexpr std::chrono::seconds kResyncPeriod{30};

// The library leaves signals to the program. Call this before any other thread starts.
void stop_on_signal(std::stop_source stop) {
  sigset_t signals{};
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread{[signals, stop]() mutable {
    int number = 0;
    sigwait(&signals, &number);
    stop.request_stop();
  }}.detach();
}

void pause_between_passes(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock{mutex};
  std::condition_variable_any{}.wait_for(lock, stop, kResyncPeriod, [] { return false; });
}

template <class Why>
int fail(const Why& why) {
  std::cerr << keelson::describe(why);
  return 1;
}

}  // namespace

int main(int argc, char** argv) {
  const bool once = argc > 1 && std::string_view{argv[1]} == "--once";
  std::cerr << "built with keelson " << keelson::kVersion << '\n';

  std::stop_source stop;
  stop_on_signal(stop);
  const keelson::Control control{
      .observer = [](const keelson::Event& event) { std::cerr << keelson::describe(event); },
      .stop = stop.get_token()};

  const auto definitions = keelson::Bundle::parse(kDefinitions);
  if (!definitions) return fail(definitions.error());
  const auto desired = keelson::Bundle::parse(kDesired);
  if (!desired) return fail(desired.error());
  auto client = keelson::Client::connect();
  if (!client) return fail(client.error());

  // First the definitions, then the Lease, and only then the work.
  const auto ensured = client->ensure_crds(*definitions, {.never_downgrade_crds = true}, control);
  if (!ensured.succeeded()) return fail(ensured);

  const auto leader = client->lead({.name = "greeting-controller"}, control);
  if (!leader) return fail(leader.error());
  const std::stop_callback on_loss{leader->ended(), [&] { stop.request_stop(); }};

  while (!stop.stop_requested()) {
    const auto outcome = client->apply(*desired, {}, control);
    std::cerr << keelson::describe(outcome);
    if (once) return outcome.succeeded() ? 0 : 1;
    pause_between_passes(control.stop);
  }
  const auto loss = leader->loss();
  return loss ? fail(*loss) : 0;
}
