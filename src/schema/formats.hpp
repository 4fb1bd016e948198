#pragma once

#include <string_view>

namespace keelson::schema {

// Whether the server validates strings of this format. It ignores the formats that it does not know.
bool is_checked_format(std::string_view format);

// Where the server's parser has corners that are not reproduced, this errs towards accepting.
bool fits_format(std::string_view text, std::string_view format);

}  // namespace keelson::schema
