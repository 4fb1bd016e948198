// The quick form of `./dev fuzz`: each target on its corpus, and on seeded mutations of it.
#include <gtest/gtest.h>

#include <cstddef>
#include <exception>
#include <filesystem>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "fuzz/targets.hpp"
#include "os/files.hpp"

namespace keelson::fuzz {

void PrintTo(const Target& target, std::ostream* out) { *out << target.name; }

namespace {

class Fuzz : public testing::TestWithParam<Target> {
 protected:
  void SetUp() override {
    const os::Path folder = KEELSON_SOURCE_DIR "/tests/fuzz";
    for (const auto& entry : std::filesystem::directory_iterator{folder / "corpus" / GetParam().name}) {
      corpus[entry.path().filename()] = os::read_file(entry.path()).value();
    }
    const std::string dictionary =
        os::read_file(folder / format("dictionaries/{}.dict", GetParam().name)).value();
    for (const std::string_view line : split(trim(dictionary), '\n')) words.push_back(unescaped(line));
    ASSERT_FALSE(corpus.empty() || words.empty());
  }

  // The dictionaries use only the escape \xHH.
  static std::string unescaped(std::string_view line) {
    std::string word{line.substr(1, line.size() - 2)};
    for (auto at = word.find("\\x"); at != std::string::npos; at = word.find("\\x", at + 1)) {
      word.replace(at, 4, 1, static_cast<char>(std::stoi(word.substr(at + 2, 2), nullptr, 16)));
    }
    return word;
  }

  static testing::AssertionResult holds_for(const std::string& input) {
    try {
      GetParam().run(input);
      return testing::AssertionSuccess();
    } catch (const std::exception& violation) {
      return testing::AssertionFailure() << violation.what() << ", for " << testing::PrintToString(input);
    }
  }

  std::size_t below(std::size_t bound) { return random() % bound; }

  void mutate(std::string& input) {
    const std::size_t at = below(input.size() + 1);
    const std::size_t length = below(12);
    switch (below(5)) {
      case 0: input.erase(at, length); break;
      case 1: input.replace(at, 1, 1, static_cast<char>(below(256))); break;
      case 2: input.insert(at, input.substr(below(input.size() + 1), 4 * length)); break;
      case 3: input.replace(at, length, words[below(words.size())]); break;
      default: input.insert(at, words[below(words.size())]);
    }
  }

  std::map<std::string, std::string> corpus;
  std::vector<std::string> words;
  std::mt19937 random{1};
};

TEST_P(Fuzz, SeedsAndFindingsKeepEveryProperty) {
  for (const auto& [name, input] : corpus) EXPECT_TRUE(holds_for(input)) << name;
}

TEST_P(Fuzz, MutationsKeepEveryProperty) {
  constexpr std::size_t kMutations = 1000;
  for (std::size_t done = 0; done < kMutations;) {
    for (auto [name, input] : corpus) {
      for (std::size_t edits = 1 + below(3); edits > 0; --edits) mutate(input);
      ASSERT_TRUE(holds_for(input)) << "from " << name;
      ++done;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Targets, Fuzz, testing::ValuesIn(kTargets), testing::PrintToStringParamName());

}  // namespace
}  // namespace keelson::fuzz
