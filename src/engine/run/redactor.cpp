#include "engine/run/redactor.hpp"

#include <algorithm>
#include <cctype>

#include "base/encoding.hpp"
#include "base/text.hpp"

namespace keelson::engine {
namespace {

// Anything shorter is masked only as a whole word, or "1" would eat into every number.
constexpr std::size_t kDistinctive = 6;

// As Go prints a []byte with %v or %#v.
std::string byte_list(std::string_view value, bool hex) {
  std::vector<std::string> bytes;
  for (const unsigned char byte : value) bytes.push_back(hex ? format("{:#x}", byte) : std::to_string(byte));
  return join(bytes, hex ? ", " : " ");
}

// The ways in which a value, or a part of it, stands in a text as it is.
std::vector<std::string> plain_spellings(std::string_view value) {
  std::vector<std::string> all{std::string{trim(value)}};
  // A log or a clipped message may hold only some lines of a file.
  for (const std::string_view line : split(value, '\n')) {
    if (trim(line).size() >= 2 * kDistinctive) all.emplace_back(trim(line));
  }
  return all;
}

// None is shorter than the value.
std::vector<std::string> encoded_spellings(std::string_view value) {
  const std::string quoted = to_json(Json(value));
  return {base64_encode(value), byte_list(value, false), byte_list(value, true),
          quoted.substr(1, quoted.size() - 2), percent_encode(value)};
}

std::size_t hash_of_text(std::string_view text) { return std::hash<std::string_view>{}(text); }

bool is_in_word(std::string_view text, std::size_t place) {
  return place < text.size() && std::isalnum(static_cast<unsigned char>(text[place])) != 0;
}

// The part, with as much on both sides as could belong to a Secret's key.
std::string_view name_around(std::string_view text, std::string_view part) {
  constexpr std::size_t kLongestKey = 253;
  const auto is_in_name = [&](std::size_t place) {
    return is_in_word(text, place) || (place < text.size() && (text[place] == '-' || text[place] == '_'));
  };
  auto start = static_cast<std::size_t>(part.data() - text.data()), end = start + part.size();
  while (end - start <= kLongestKey && is_in_name(start - 1)) --start;
  while (end - start <= kLongestKey && is_in_name(end)) ++end;
  return text.substr(start, end - start);
}

}  // namespace

void Redactor::learn(const Json& secret) {
  for (const std::string_view field : {"data", "stringData"}) {
    for (const auto& entry : members_at(secret, field)) keys_.emplace(entry.key());
  }
  for (const auto& entry : members_at(secret, "data")) {
    learn_value(base64_decode(text_at(entry.value())).value_or(string_at(entry.value())));
  }
  for (const auto& entry : members_at(secret, "stringData")) learn_value(string_at(entry.value()));
}

void Redactor::learn_value(std::string value) {
  index(plain_spellings(value));
  unencoded_.emplace(value.size(), values_.size());
  values_.push_back(std::move(value));
}

void Redactor::index(const std::vector<std::string>& spellings) const {
  for (const std::string_view spelling : spellings) {
    hashes_.insert(hash_of_text(spelling));
    if (spelling.size() < kDistinctive) continue;
    std::vector<std::size_t>& lengths = lengths_[hash_of_text(spelling.substr(0, kDistinctive))];
    if (!includes(lengths, spelling.size())) lengths.push_back(spelling.size());
  }
}

// Visits each part of the text that spells a value.
void Redactor::each_match(std::string_view text, const std::function<void(std::string_view)>& visit) const {
  if (values_.empty()) return;
  while (!unencoded_.empty() && unencoded_.begin()->first <= text.size())
    index(encoded_spellings(values_[unencoded_.extract(unencoded_.begin()).mapped()]));

  for (std::size_t start = 0; start < text.size(); ++start) {
    const std::string_view rest = text.substr(start);
    const auto consider = [&](std::size_t length) {
      if (length <= rest.size() && hashes_.contains(hash_of_text(rest.substr(0, length))))
        visit(rest.substr(0, length));
    };
    for (std::size_t length = 1; length < kDistinctive && !is_in_word(text, start - 1); ++length) {
      if (!is_in_word(rest, length)) consider(length);
    }
    const auto lengths = lengths_.find(hash_of_text(rest.substr(0, kDistinctive)));
    if (lengths != lengths_.end()) std::ranges::for_each(lengths->second, consider);
  }
}

std::set<std::string> Redactor::values_in(std::string_view text) const {
  std::unordered_set<std::size_t> matched;
  each_match(text, [&](std::string_view match) { matched.insert(hash_of_text(match)); });
  const auto is_matched = [&](std::string_view spelling) { return matched.contains(hash_of_text(spelling)); };
  std::set<std::string> found;
  for (const std::string& value : values_) {
    if (std::ranges::any_of(plain_spellings(value), is_matched) ||
        (value.size() <= text.size() && std::ranges::any_of(encoded_spellings(value), is_matched)))
      found.insert(value);
  }
  return found;
}

std::string Redactor::operator()(std::string text) const {
  // Marked first and replaced after, so that masking one value cannot hide part of another.
  std::vector<bool> secret(text.size());
  each_match(text, [&](std::string_view match) {
    // Keys are public, and with the user `admin` a chart's notes must still be able to name `admin-password`.
    const std::string_view name = name_around(text, match);
    if (name.size() > match.size() && keys_.contains(name)) return;
    std::fill_n(secret.begin() + (match.data() - text.data()), match.size(), true);
  });
  if (!includes(secret, true)) return text;
  std::string masked;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (!secret[i]) {
      masked += text[i];
    } else if (i == 0 || !secret[i - 1]) {
      masked += "***";
    }
  }
  return masked;
}

}  // namespace keelson::engine
