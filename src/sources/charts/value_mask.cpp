#include "sources/charts/value_mask.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <unordered_map>
#include <utility>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "sources/renderer.hpp"

namespace keelson::sources {
namespace {

// Anything shorter would be found in line numbers and ordinary words.
constexpr std::size_t kShortestHidden = 4;

// A piece of a value this long is hidden too. Go's YAML parser quotes just so many bytes.
constexpr std::size_t kPiece = 7;

// The words of helm's own errors, which long values are likely to share.
constexpr std::string_view kHelmsWords =
    "execution error at template: executing error calling include nil pointer evaluating interface "
    "wrong type for value; expected string; got can't evaluate field function not defined YAML parse error "
    "converting YAML to JSON: yaml: line mapping values are not allowed in this context did not find "
    "expected key could not find character that cannot start any token unknown anchor referenced "
    "unmarshaling JSON: while decoding cannot unmarshal into Go struct metadata.annotations failed parsing "
    "values don't meet the specifications of the schema(s) in the following chart(s) invalid required "
    "missing property additional properties does not match pattern must be one of dependencies directory";

bool sounds_secret(std::string_view key) {
  const std::string lower = lowercase(key);
  return std::ranges::any_of(std::array{"pass", "secret", "token", "key", "credential"},
                             [&](const char* word) { return contains(lower, word); });
}

bool is_word_byte(unsigned char c) { return std::isalnum(c) != 0; }
bool is_base64_byte(unsigned char c) { return is_word_byte(c) || c == '+' || c == '/'; }
bool is_plain_word(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char c) { return std::isalpha(c) != 0; });
}

// Where `part` stands in `text`, other than within a longer word.
std::vector<std::size_t> places_of_word(std::string_view text, std::string_view part) {
  const auto in_word = [&](std::size_t i) { return i < text.size() && is_word_byte(text[i]); };
  std::vector<std::size_t> places;
  for (auto start = text.find(part); start != text.npos; start = text.find(part, start + 1)) {
    if (!in_word(start - 1) && !in_word(start + part.size())) places.push_back(start);
  }
  return places;
}

// As templates and Go's formats spell it: quote, toJson, squote, urlquery, b64enc, b64dec, upper and lower.
std::vector<std::string> spellings_of(const std::string& value) {
  const std::string quoted = to_json(Json(value));
  const std::string escaped = quoted.substr(1, quoted.size() - 2);
  std::string upper = value;
  std::ranges::transform(upper, upper.begin(),
                         [](unsigned char c) { return static_cast<char>(std::toupper(c)); });
  return {std::string{trim(value)},
          escaped,
          replace_all(replace_all(replace_all(escaped, "&", "\\u0026"), "<", "\\u003c"), ">", "\\u003e"),
          replace_all(value, "'", "''"),
          percent_encode(value),
          replace_all(percent_encode(value), "%20", "+"),
          base64_encode(value),
          base64_decode(value).value_or(""),
          upper,
          lowercase(value)};
}

}  // namespace

// Marks first and replaces after, so that hiding one value cannot break up another.
class ValueMask::Search {
 public:
  Search(std::string_view text, std::string_view public_text)
      : text_(text), public_text_(public_text), is_hidden_(text.size()) {
    for (std::size_t i = 0; i + kPiece <= text.size(); ++i) pieces_[text.substr(i, kPiece)].push_back(i);
  }

  void look_for(const Value& value) {
    if (value.is_decrypted) {
      for (const std::size_t start : places_of_word(text_, value.text))
        mark(start, value.text.size(), value.key);
    }
    for (const std::string& spelling : spellings_of(value.text)) {
      if (spelling.size() < kShortestHidden) continue;
      look_for_whole(spelling, value.key);
      look_for_pieces(spelling, value.key);
    }
    // The password within a URL, say, which is too short to have pieces.
    const std::string_view text = value.text;
    for (const auto* start = text.begin(); start != text.end();) {
      const auto* end = std::find_if_not(start, text.end(), is_word_byte);
      const std::string_view word{start, end};
      if (word.size() >= kShortestHidden && (!is_plain_word(word) || !contains(text, " ")))
        look_for_whole(word, value.key, false);
      start = std::find_if(end, text.end(), is_word_byte);
    }
  }

  // A value may be encoded together with other text, as in b64enc of "user:password".
  void look_within_base64(const ValueMask& mask) {
    for (const auto* start = text_.begin(); start != text_.end();) {
      const auto* end = std::find_if_not(start, text_.end(), is_base64_byte);
      std::string word{start, end};
      const std::size_t size = word.size();
      word.append((4 - size % 4) % 4, '=');
      const std::string decoded = size > kPiece ? base64_decode(word).value_or("") : "";
      const bool is_text =
          std::ranges::all_of(decoded, [](unsigned char c) { return c >= '\t' && c < 0x7f; });
      if (!decoded.empty() && is_text) {
        for (const std::string& key : mask(decoded).keys)
          mark(static_cast<std::size_t>(start - text_.begin()), size, key);
      }
      start = std::find_if(end, text_.end(), is_base64_byte);
    }
  }

  Masked finish() {
    std::string masked;
    for (std::size_t i = 0; i < text_.size(); ++i) {
      if (!is_hidden_[i]) {
        masked += text_[i];
      } else if (i == 0 || !is_hidden_[i - 1]) {
        masked += "***";
      }
    }
    return {without_url_credentials(std::move(masked)), std::move(keys_)};
  }

 private:
  void mark(std::size_t start, std::size_t size, const std::string& key) {
    for (std::size_t i = start; i < start + size; ++i) is_hidden_[i] = true;
    if (!includes(keys_, key)) keys_.push_back(key);
  }

  void look_for_whole(std::string_view word, const std::string& key, bool is_whole_value = true) {
    const auto places = places_of_word(text_, word);
    if (places.empty()) return;
    if (!(is_whole_value && sounds_secret(key)) && !places_of_word(public_text_, word).empty()) return;
    for (const std::size_t start : places) mark(start, word.size(), key);
  }

  void look_for_pieces(std::string_view spelling, const std::string& key) {
    for (std::size_t i = 0; i + kPiece <= spelling.size(); ++i) {
      const auto found = pieces_.find(spelling.substr(i, kPiece));
      if (found == pieces_.end()) continue;
      if (!contains(public_text_, found->first)) {
        for (const std::size_t start : found->second) mark(start, kPiece, key);
      }
      pieces_.erase(found);
    }
  }

  std::string_view text_, public_text_;
  std::vector<bool> is_hidden_;
  std::unordered_map<std::string_view, std::vector<std::size_t>> pieces_;  // Those not yet judged.
  std::vector<std::string> keys_;
};

ValueMask::ValueMask(std::string templates) : public_text_(std::move(templates)) {
  public_text_.append("\n").append(kHelmsWords);
}

void ValueMask::hide(const Json& values, const std::string& key) { add(values, key, true); }

void ValueMask::hide_defaults(const Json& values, const std::string& key) { add(values, key, false); }

void ValueMask::hide_decrypted(const std::vector<std::string>& values) {
  for (const std::string& text : values) values_.push_back({"what sops decrypted", text, true});
}

void ValueMask::add(const Json& values, const std::string& key, bool with_words) {
  if (values.is_string() || values.is_number()) {
    std::string text = values.is_string() ? string_at(values) : to_json(values);
    const bool is_setting = !with_words && !sounds_secret(key) && (values.is_number() || is_plain_word(text));
    if (text.size() >= kShortestHidden && !is_setting) values_.push_back({key, std::move(text)});
  }
  for (const Json& item : items_at(values)) add(item, key, with_words);
  for (const auto& entry : members_at(values)) {
    const std::string_view dot = key.empty() || key.ends_with('.') ? "" : ".";
    add(entry.value(), format("{}{}{}", key, dot, std::string_view{entry.key()}), with_words);
  }
}

ValueMask::Masked ValueMask::operator()(std::string_view text) const {
  Search search{text, public_text_};
  for (const Value& value : values_) search.look_for(value);
  search.look_within_base64(*this);
  return search.finish();
}

std::string without_url_credentials(std::string text) {
  for (auto scheme = text.find("://"); scheme != text.npos; scheme = text.find("://", scheme + 1)) {
    const std::size_t start = scheme + 3;
    const std::size_t sign = text.substr(start, text.find_first_of("/ \"\n", start) - start).rfind('@');
    if (sign != text.npos) text.replace(start, sign, "***");
  }
  return text;
}

}  // namespace keelson::sources
