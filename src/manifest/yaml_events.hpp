#pragma once

#include <yaml.h>

#include <algorithm>
#include <new>
#include <optional>
#include <string>
#include <string_view>

#include "manifest/documents.hpp"

namespace keelson {

// libyaml's parser over one document, at one event at a time.
class YamlEvents {
 public:
  explicit YamlEvents(const Document& document) : document_(document) {
    if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc{};
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(document.text.data()),
                                 document.text.size());
  }
  YamlEvents(const YamlEvents&) = delete;
  YamlEvents& operator=(const YamlEvents&) = delete;
  ~YamlEvents() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  // Moves on. YAML_NO_EVENT means a syntax error, or that the stream has ended before.
  yaml_event_type_t next() {
    yaml_event_delete(&event_);
    yaml_parser_parse(&parser_, &event_);
    return event_.type;
  }

  const yaml_event_t& event() const { return event_; }
  const yaml_parser_t& parser() const { return parser_; }
  std::string_view scalar() const {
    return {reinterpret_cast<const char*>(event_.data.scalar.value), event_.data.scalar.length};
  }

  int line() const { return line_of(event_.start_mark); }
  int line_of(const yaml_mark_t& mark) const { return document_.line + static_cast<int>(mark.line); }

  int problem_line() const {
    if (parser_.error != YAML_READER_ERROR) return line_of(parser_.problem_mark);
    const auto before = document_.text.substr(0, parser_.problem_offset);
    return document_.line + static_cast<int>(std::ranges::count(before, '\n'));
  }

  // After an error: the document with that place respelt, if it is one that kubectl's parser accepts.
  std::optional<std::string> respelt() const;

 private:
  Document document_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
};

}  // namespace keelson
