#pragma once

#include <string_view>

#include "schema/built_in.hpp"

namespace keelson::schema {

// Whether the server validates strings of this format. It ignores the formats that it does not know.
bool is_checked_format(std::string_view format);

// Where the server's parser has corners that are not reproduced, this errs towards accepting.
bool fits_format(std::string_view text, std::string_view format);

// Earlier servers ignore the format of a number.
inline constexpr KubeVersion kChecksNumberFormats{36};

// Whether the node is an int32 or a float. The other formats of numbers rule nothing out.
bool has_narrow_number_format(const Json& node);
bool fits_number_format(double number, const Json& node);

// Whether it holds a number that such a format may rule out.
bool has_wide_number(const Json& value);

}  // namespace keelson::schema
