#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"

namespace keelson::sources {

// Hides a chart's values in what helm says. Any of them may be bound for a Secret, whatever its key.
class ValueMask {
 public:
  struct Masked {
    std::string text;
    std::vector<std::string> keys;  // Of the values that were hidden in it.
  };

  // `templates` is text that is no secret. A value that it spells out, such as one of a few choices, is
  // hidden only if its key sounds secret.
  explicit ValueMask(std::string templates);

  // Every string and number within `values`, which stand at `key`.
  void hide(const Json& values, const std::string& key = {});

  // As hide(), for a chart's own values.yaml, where a plain word is a setting.
  void hide_defaults(const Json& values, const std::string& key = {});

  // Values that were ciphertext. They are hidden however short they are, and whatever spells them out.
  void hide_decrypted(const std::vector<std::string>& values);

  Masked operator()(std::string_view text) const;

 private:
  struct Value {
    std::string key, text;
    bool is_decrypted = false;
  };
  class Search;

  void add(const Json& values, const std::string& key, bool with_words);

  std::string public_text_;
  std::vector<Value> values_;
};

// With stars for what stands between "://" and "@".
std::string without_url_credentials(std::string text);

}  // namespace keelson::sources
