#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/json.hpp"
#include "manifest/yaml/documents.hpp"

namespace keelson::sources {

// One value of a stack's file, and the way to it.
struct StackField {
  const Json& value;
  std::string path;

  bool has(std::string_view key) const { return members_at(value).contains(key); }
  StackField operator[](std::string_view key) const;
};

// Reads the fields of a stack by their type, and collects each mistake with its line. What is wrong reads as
// empty, and so does null where a list, a map or a switch is wanted.
class StackFields {
 public:
  StackFields(const Document& document, std::string file) : document_(document), file_(std::move(file)) {}

  std::string text(const StackField& field);
  bool flag(const StackField& field);
  int count(const StackField& field);
  std::vector<StackField> list(const StackField& field);
  const JsonObject& map(const StackField& field, std::string help = {});
  std::string namespace_name(const StackField& field);

  // A key that is among `of_other_sorts` is said not to go with `sort`.
  void check_keys(const StackField& field, const std::vector<std::string>& known, std::string_view sort = {},
                  const std::vector<std::string>& of_other_sorts = {});

  // What has been said of a line already is not repeated.
  void complain(const std::string& path, std::string message, std::string help = {});
  const Diagnostics& problems() const { return problems_; }

  Location where(const std::string& path) const;
  std::string beside_file(const std::string& path) const;

 private:
  void wrong_type(const StackField& field, std::string_view wanted, std::string help = {});

  const Document& document_;
  std::string file_;
  Diagnostics problems_;
};

}  // namespace keelson::sources
