#pragma once

#include <algorithm>
#include <iterator>

#include "keelson/diagnostic.hpp"

namespace keelson {

inline bool is_error(const Diagnostic& diagnostic) { return diagnostic.severity == Severity::Error; }

inline bool has_errors(const Diagnostics& diagnostics) { return std::ranges::any_of(diagnostics, is_error); }

inline void append(Diagnostics& all, Diagnostics more) { std::ranges::move(more, std::back_inserter(all)); }

template <class T, class E>
Result<void, E> without_value(const Result<T, E>& result) {
  return result ? Result<void, E>{} : result.error();
}

// For what a run could not finish, though it need not fail for that.
inline Diagnostic as_warning(Diagnostic error, std::string help) {
  error.severity = Severity::Warning;
  error.help = std::move(help);
  return error;
}

}  // namespace keelson
