#include "os/download.hpp"

#include <array>
#include <memory>
#include <utility>

#include "base/tasks.hpp"
#include "base/text.hpp"

namespace keelson::os {
namespace {

constexpr int kMostRedirects = 10;
constexpr int kDownloadAttempts = 3;

bool is_redirect(const HttpResponse& response) {
  return includes(std::array{301, 302, 303, 307, 308}, response.status) &&
         !response.header("location").empty();
}

bool may_pass(const HttpResult& result) {
  return result ? includes(std::array{500, 502, 503, 504}, result->status)
                : result.error().kind == HttpError::Kind::Broken;
}

HttpResult get_with_retries(Loop& loop, HttpClient& client, const Url& url, std::size_t size_limit) {
  const HttpRequest request{
      .url = url.text(),
      .route = std::make_shared<Route>(Route{.proxy = proxy_for(url, ProxyVariables::from_environment())}),
      .size_limit = size_limit,
      .silence_timeout = 30s};
  Backoff backoff{loop, 200ms, 2s};
  for (int attempt = 1;; ++attempt) {
    auto result = client.send(request);
    if (attempt == kDownloadAttempts || !may_pass(result)) return result;
    backoff.pause();
  }
}

}  // namespace

std::string redact_url(std::string_view url) {
  if (const auto parsed = Url::parse(std::string{url})) return parsed->redacted();
  const auto separator = url.find("://");
  const std::size_t start = separator == std::string_view::npos ? 0 : separator + 3;
  const auto at = url.rfind('@');
  const std::string_view rest = url.substr(at == std::string_view::npos || at < start ? start : at + 1);
  return format("{}{}", url.substr(0, start), rest.substr(0, rest.find_first_of("?#")));
}

Result<Url, std::string> redirect_target(const Url& from, const std::string& location) {
  auto target = from.follow(location);
  if (!target || (!target->is_https() && target->scheme != "http")) {
    return std::string{"it redirects to something that is not an http or https URL"};
  }
  if (from.is_https() && !target->is_https()) {
    return format("it redirects to {}, which is not encrypted", target->redacted());
  }
  const bool is_same_server = target->scheme == from.scheme && target->authority() == from.authority();
  target->userinfo = is_same_server ? from.userinfo : "";
  return *target;
}

Result<std::string> download(Runtime& runtime, const std::string& url, std::size_t size_limit) {
  const auto failure = [&](std::string_view reason) {
    return Diagnostic{.code = "download-failed",
                      .message = format("cannot fetch {}: {}", redact_url(url), reason)};
  };
  auto next = Url::parse(url);
  if (!next) return failure("it is not a valid URL");
  HttpClient client{runtime};
  for (int redirects = 0; redirects <= kMostRedirects; ++redirects) {
    auto response = get_with_retries(runtime.loop(), client, *next, size_limit);
    if (!response) return failure(response.error().reason);
    if (response->status == 200) return std::move(response->body);
    if (!is_redirect(*response))
      return failure(format("the server answered with status {}", response->status));
    const auto target = redirect_target(*next, std::string{response->header("location")});
    if (!target) return failure(target.error());
    next = *target;
  }
  return failure(format("it takes more than the limit of {} redirects", kMostRedirects));
}

}  // namespace keelson::os
