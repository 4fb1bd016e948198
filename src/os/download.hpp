#pragma once

#include <cstddef>
#include <string>

#include "os/http.hpp"
#include "os/url.hpp"

namespace keelson::os {

// "https://host/path", without the userinfo and the query, even of a URL that does not parse.
std::string redact_url(std::string_view url);

// Where a redirect may take a download: to http or https, and never from https to http.
Result<Url, std::string> redirect_target(const Url& from, const std::string& location);

// The body of a 200 reply to a GET, following redirects and the proxy variables. It sends no credentials but
// the URL's own, and those only to the URL's own server.
Result<std::string> download(Runtime& runtime, const std::string& url, std::size_t size_limit);

}  // namespace keelson::os
