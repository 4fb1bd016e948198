// libFuzzer leaves arguments that start with two dashes to us: --target=NAME picks what to run.
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <string>

#include "fuzz/targets.hpp"

namespace {
const keelson::fuzz::Target* chosen = nullptr;
}

extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  for (const char* argument : std::span{*arguments, static_cast<std::size_t>(*count)}) {
    for (const auto& target : keelson::fuzz::kTargets) {
      if (argument == std::string{"--target="} + target.name) chosen = &target;
    }
  }
  if (chosen != nullptr) return 0;
  std::fputs("pass --target=NAME, with the name of a folder in tests/fuzz/corpus\n", stderr);
  std::exit(2);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  chosen->run({reinterpret_cast<const char*>(data), size});
  return 0;
}
