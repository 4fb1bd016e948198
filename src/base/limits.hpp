#pragma once

#include <cstddef>

// How much of others' data is read before it is refused. docs/inputs.md states these.
namespace keelson::limits {

// Of one file; kValues also of any JSON text. A few bytes of each take far more memory once they are read.
inline constexpr std::size_t kLines = 5'000'000;
inline constexpr std::size_t kValues = 5'000'000;
inline constexpr std::size_t kDocuments = 500'000;
inline constexpr std::size_t kProblems = 1000;

// Less than kMaxJsonDepth, since a server wraps an object in a list and repeats its fields in managedFields.
inline constexpr std::size_t kNesting = 200;

inline constexpr std::size_t kAliasBytes = std::size_t{32} << 20;  // A larger file gets more, up to the next.
inline constexpr std::size_t kMostAliasBytes = std::size_t{256} << 20;

inline constexpr std::size_t kHeaderBytes = std::size_t{256} << 10;
inline constexpr std::size_t kWatchEvent = std::size_t{32} << 20;
inline constexpr std::size_t kListedObjects = 500'000;

// Once decompressed.
inline constexpr std::size_t kRecordBytes = std::size_t{512} << 20;
inline constexpr std::size_t kRecordLine = std::size_t{8} << 20;
inline constexpr std::size_t kHelmRelease = std::size_t{64} << 20;

}  // namespace keelson::limits
