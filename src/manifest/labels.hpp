#pragma once

#include <string_view>

#include "base/json.hpp"

// Writing labels and annotations. A template often leaves their map null.
namespace keelson {

// The map at the path, which takes the place of anything else there.
inline JsonObject& make_map_at(Json& body, std::string_view path) {
  Json& map = make_at(body, path);
  return map.is_object() ? map.get_object() : map.emplace_object();
}

inline void set_label(Json& body, std::string_view key, std::string_view value) {
  make_map_at(body, "metadata.labels")[key] = value;
}

inline void set_annotation(Json& body, std::string_view key, std::string_view value) {
  make_map_at(body, "metadata.annotations")[key] = value;
}

}  // namespace keelson
