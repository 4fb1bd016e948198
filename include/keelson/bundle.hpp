#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "keelson/diagnostic.hpp"
#include "keelson/inputs.hpp"
#include "keelson/object_key.hpp"
#include "keelson/options.hpp"

namespace keelson {

// A set of objects, each with its file and line. Their order means nothing.
class Bundle {
 public:
  // Neither needs a cluster. On failure they give every problem, not just the first.
  static Result<Bundle, Diagnostics> load(const Inputs& inputs, const LoadOptions& options = {});
  static Result<Bundle, Diagnostics> parse(std::string_view text, std::string_view file = "<text>");

  Bundle(const Bundle& other);
  Bundle(Bundle&& other) noexcept;
  Bundle& operator=(Bundle other) noexcept;
  ~Bundle();

  // As written: an object that names no namespace has none here.
  std::vector<ObjectKey> keys() const;

  // An operation on the bundle reports these too.
  const Diagnostics& warnings() const;

  // For keelson's own use.
  struct Contents;
  explicit Bundle(Contents contents);
  Contents& contents() { return *contents_; }
  const Contents& contents() const { return *contents_; }

 private:
  std::unique_ptr<Contents> contents_;
};

}  // namespace keelson
