#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "app/record/record.hpp"

// The bytes of a record. A decoder refuses anything malformed; its error completes "the part ...".
namespace keelson::app {

inline constexpr int kRecordFormat = 2;  // It only adds to format 1, so one decoder reads both.

// The part of a record that is small, and is read to list apps.
struct Index {
  std::vector<Revision> revisions;
  bool deleting = false;
  std::optional<Blob> inventory;  // None if it is stored beside the index.
};

// Without its details.
Json source_to_json(const SourceInfo& source);
std::optional<SourceInfo> source_from_json(const Json& value);

std::string encode_index(const Index& index);
std::optional<Index> decode_index(std::string_view bytes);

// These are compressed.
std::string encode_inventory(const Record& record);
Result<void, std::string> decode_inventory(std::string_view bytes, Record& into);

std::string encode_manifests(const Objects& objects, const std::vector<SourceInfo>& sources = {});
// It also gives each of `sources` its details.
Result<Objects, std::string> decode_manifests(std::string_view bytes, std::span<SourceInfo> sources = {});

}  // namespace keelson::app
