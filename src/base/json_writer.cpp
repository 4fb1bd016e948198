// Boost's serializer cannot sort or indent, writes 0.5 as 5E-1, and leaves characters raw that YAML forbids.
#include <cmath>

#include "base/json.hpp"
#include "base/text.hpp"

namespace keelson {
namespace {

struct Escape {
  unsigned code_point = 0;
  std::size_t bytes = 0;
};

// The character at the start of `text`, if YAML 1.1 would refuse it or read it as a line break.
std::optional<Escape> unprintable(std::string_view text) {
  const auto byte = [&](std::size_t i) { return i < text.size() ? static_cast<unsigned char>(text[i]) : 0U; };
  if (byte(0) < 0x20 || byte(0) == 0x7F) return Escape{byte(0), 1};
  if (byte(0) == 0xC2 && byte(1) >= 0x80 && byte(1) <= 0x9F) return Escape{byte(1), 2};
  if (byte(0) != 0xE2 && byte(0) != 0xEF) return std::nullopt;
  if ((byte(1) & 0xC0) != 0x80 || (byte(2) & 0xC0) != 0x80) return std::nullopt;
  const unsigned point = (byte(0) & 0x0F) << 12 | (byte(1) & 0x3F) << 6 | (byte(2) & 0x3F);
  const bool forbidden = point == 0x2028 || point == 0x2029 || point == 0xFEFF || point >= 0xFFFE;
  return forbidden ? std::optional{Escape{point, 3}} : std::nullopt;
}

class JsonWriter {
 public:
  enum class Style { Compact, Sorted, Indented };

  JsonWriter(const Json& value, Style style) : style_(style) { write(value); }
  std::string take() { return std::move(out_); }

 private:
  void write(const Json& value) {
    switch (value.kind()) {
      case boost::json::kind::null: out_ += "null"; break;
      case boost::json::kind::bool_: out_ += value.get_bool() ? "true" : "false"; break;
      case boost::json::kind::int64: out_ += std::to_string(value.get_int64()); break;
      case boost::json::kind::uint64: out_ += std::to_string(value.get_uint64()); break;
      case boost::json::kind::double_:
        out_ += std::isfinite(value.get_double()) ? format("{}", value.get_double()) : "null";
        break;
      case boost::json::kind::string: write_text(text_at(value)); break;
      case boost::json::kind::array:
        write_all("[]", value.get_array(), [&](const Json& item) { write(item); });
        break;
      case boost::json::kind::object: write_object(value.get_object()); break;
    }
  }

  void write_object(const JsonObject& object) {
    std::vector<const boost::json::key_value_pair*> members;
    members.reserve(object.size());
    for (const auto& entry : object) members.push_back(&entry);
    if (style_ == Style::Sorted) {
      std::sort(members.begin(), members.end(), [](auto* a, auto* b) { return a->key() < b->key(); });
    }
    write_all("{}", members, [&](const auto* entry) {
      write_text(entry->key());
      out_ += style_ == Style::Indented ? ": " : ":";
      write(entry->value());
    });
  }

  void write_all(std::string_view brackets, const auto& elements, const auto& write_one) {
    out_ += brackets.front();
    ++depth_;
    for (const auto& element : elements) {
      if (&element != elements.data()) out_ += ',';
      break_line();
      write_one(element);
    }
    --depth_;
    if (!elements.empty()) break_line();
    out_ += brackets.back();
  }

  void break_line() {
    if (style_ == Style::Indented) out_.append("\n").append(2 * depth_, ' ');
  }

  void write_text(std::string_view text) {
    const auto is_plain = [](char c) { return c >= 0x20 && c < 0x7F && c != '"' && c != '\\'; };
    out_ += '"';
    for (;;) {
      const auto* special = std::find_if_not(text.begin(), text.end(), is_plain);
      out_.append(text.begin(), special);
      text = {special, text.end()};
      if (text.empty()) break;
      text.remove_prefix(write_special(text));
    }
    out_ += '"';
  }

  // Returns how many bytes it used.
  std::size_t write_special(std::string_view text) {
    if (const auto short_form = std::string_view{"\"\\\n\r\t"}.find(text[0]); short_form != text.npos) {
      out_ += {'\\', R"("\nrt)"[short_form]};
    } else if (const auto escape = unprintable(text)) {
      out_ += format("\\u{:04x}", escape->code_point);
      return escape->bytes;
    } else {
      out_ += text[0];
    }
    return 1;
  }

  Style style_;
  std::size_t depth_ = 0;
  std::string out_;
};

}  // namespace

std::string to_json(const Json& value) { return JsonWriter{value, JsonWriter::Style::Compact}.take(); }
std::string to_canonical_json(const Json& value) {
  return JsonWriter{value, JsonWriter::Style::Sorted}.take();
}
std::string to_pretty_json(const Json& value) {
  return JsonWriter{value, JsonWriter::Style::Indented}.take();
}

}  // namespace keelson
