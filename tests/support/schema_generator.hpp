#pragma once

#include <cstddef>
#include <random>
#include <string_view>

#include "base/json.hpp"

namespace keelson::test {

// Makes structural schemas, and values that nearly fit them: so both verdicts are common, for every keyword.
class SchemaGenerator {
 public:
  explicit SchemaGenerator(unsigned seed) : random_(seed) {}

  Json schema(int depth);
  Json value_for(const Json& node);

  // Changes one node, somewhere in the schema.
  void mutate(Json& node);

 private:
  std::size_t below(std::size_t bound) { return random_() % bound; }
  bool one_in(std::size_t odds) { return below(odds) == 0; }

  // An item of a YAML list.
  Json one_of(std::string_view list);
  void add_one_of(Json& node, std::string_view list);

  Json scalar_schema();
  Json array_schema(int depth);
  Json object_schema(int depth);
  Json object_for(const Json& node);

  std::mt19937 random_;
};

}  // namespace keelson::test
