#include "os/transfer.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <system_error>
#include <utility>

#include "base/limits.hpp"
#include "base/text.hpp"

namespace keelson::os {
namespace {

using ErrorKind = HttpError::Kind;

// Such a header could smuggle in another.
bool has_control_character(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char c) { return (c < ' ' && c != '\t') || c == 0x7f; });
}

// A TLS failure is either a refusal, or just a connection that was cut.
bool is_tls_refusal(std::string_view detail) {
  return (contains(detail, " alert ") && !contains(detail, "internal error")) ||
         contains(detail, "wrong version number");
}

ErrorKind kind_of_failure(CURLcode code, std::string_view detail, bool connected) {
  switch (code) {
    case CURLE_PEER_FAILED_VERIFICATION: return ErrorKind::Untrusted;
    case CURLE_SSL_CERTPROBLEM:
    case CURLE_SSL_CACERT_BADFILE:
    case CURLE_BAD_FUNCTION_ARGUMENT:
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_URL_MALFORMAT: return ErrorKind::Unusable;
    default:
      if (is_tls_refusal(detail) || contains(detail, "response 407")) return ErrorKind::Unusable;
      return connected ? ErrorKind::Broken : ErrorKind::Unreachable;
  }
}

// Null if the system has none. The static program runs on systems other than the one that built its curl.
const char* system_authorities_file() {
  static constexpr std::array kFiles{
      "/etc/ssl/certs/ca-certificates.crt",                 // Debian, Ubuntu, Alpine, Arch
      "/etc/pki/tls/certs/ca-bundle.crt",                   // Red Hat, Amazon Linux
      "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // Fedora
      "/etc/ssl/ca-bundle.pem",                             // SUSE
      "/etc/ssl/cert.pem",                                  // Alpine
  };
  static const auto found = std::ranges::find_if(kFiles, [](const char* file) {
    std::error_code ignored;
    return std::filesystem::is_regular_file(file, ignored);
  });
  return found != kFiles.end() ? *found : nullptr;
}

bool lacks_authorities(const Route& route) {
  return route.authority_certificates.empty() && system_authorities_file() == nullptr &&
         !environment("SSL_CERT_FILE") && !environment("SSL_CERT_DIR");
}

std::string reason_for_failure(CURL* handle, CURLcode code, std::string_view detail, const Route& route) {
  if (code == CURLE_PEER_FAILED_VERIFICATION && lacks_authorities(route)) {
    return "this machine has no certificate authorities: install ca-certificates, or set SSL_CERT_FILE";
  }
  if (contains(detail, "wrong version number")) return "it does not speak TLS";
  if (code == CURLE_SSL_CACERT_BADFILE) return "the certificate authority is not a PEM certificate";
  if (code == CURLE_SSL_CERTPROBLEM || contains(detail, "private key")) {
    return "the client certificate and key are not a matching, unencrypted PEM pair";
  }
  if (code == CURLE_COULDNT_RESOLVE_HOST) return "no such host";
  if (code == CURLE_COULDNT_RESOLVE_PROXY) return "the proxy's address is malformed or unknown";
  long number = 0;
  curl_easy_getinfo(handle, CURLINFO_OS_ERRNO, &number);
  if (code == CURLE_COULDNT_CONNECT) {
    return (number != 0 ? describe_errno(static_cast<int>(number)) : "cannot connect") +
           (route.proxy.empty() ? "" : " (at the proxy)");
  }
  return std::string{detail.empty() ? curl_easy_strerror(code) : trim(detail)};
}

// To Go, socks5 means that the proxy resolves names.
std::string as_curl_proxy(const std::string& proxy) {
  return proxy.starts_with("socks5://") ? "socks5h" + proxy.substr(proxy.find(':')) : proxy;
}

}  // namespace

Transfer::Transfer(Loop& loop, const HttpRequest& request, const BodyReader& reader)
    : loop_(loop), request_(request), reader_(reader), changed_(loop), progressed_at_(loop.now()) {
  set(CURLOPT_PRIVATE, this);
  set(CURLOPT_ERRORBUFFER, error_text_.data());
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_QUICK_EXIT, 1L);  // Or abandoning a name lookup would block until it ends.
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_TCP_KEEPALIVE, 1L);
  // Requests wait to learn whether they can share a connection; without TLS they never can.
  set(CURLOPT_PIPEWAIT, request.url.starts_with("https:") ? 1L : 0L);
  set_message();
  set_route(*request.route);
  set_callbacks();
}

template <class Value>
void Transfer::set(CURLoption option, Value value) {
  // An option that is silently dropped could be the one that names whom to trust.
  if (const CURLcode code = curl_easy_setopt(handle(), option, value); code != CURLE_OK) {
    fail({ErrorKind::Unusable, curl_easy_strerror(code)});
  }
}

void Transfer::set_pem(CURLoption option, const std::string& pem) {
  curl_blob blob{.data = const_cast<char*>(pem.data()), .len = pem.size(), .flags = CURL_BLOB_NOCOPY};
  set(option, &blob);
}

void Transfer::set_message() {
  set(CURLOPT_URL, request_.url.c_str());
  set(CURLOPT_PATH_AS_IS, 1L);
  set(CURLOPT_USERAGENT, "keelson/" KEELSON_VERSION);
  if (request_.accept_gzip) set(CURLOPT_ACCEPT_ENCODING, "gzip");
  if (request_.method == "HEAD") {
    set(CURLOPT_NOBODY, 1L);
  } else if (request_.method != "GET") {
    set(CURLOPT_CUSTOMREQUEST, request_.method.c_str());
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body.size()));
    set(CURLOPT_POSTFIELDS, request_.body.empty() ? "" : request_.body.data());
  }

  // A name without a value turns off a header that curl would add.
  headers_.reset(curl_slist_append(nullptr, "Expect:"));
  curl_slist_append(headers_.get(), "Content-Type:");
  for (const auto& [name, value] : request_.headers) {
    const std::string line = value.empty() ? name + ";" : format("{}: {}", name, value);
    if (has_control_character(line)) {
      fail({ErrorKind::Unusable, format("the {} header would hold a control character", name)});
    }
    curl_slist_append(headers_.get(), line.c_str());
  }
  set(CURLOPT_HTTPHEADER, headers_.get());
}

void Transfer::set_route(const Route& route) {
  set(CURLOPT_PROXY, as_curl_proxy(route.proxy).c_str());
  // For a proxy without a port, Go takes that of the scheme, and curl would take 1080.
  if (route.proxy.starts_with("http://")) set(CURLOPT_PROXYPORT, 80L);
  set(CURLOPT_NOPROXY, "");
  set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  if (!route.connect_to.empty()) {
    connect_to_.reset(curl_slist_append(nullptr, ("::" + route.connect_to).c_str()));
    set(CURLOPT_CONNECT_TO, connect_to_.get());
  }

  const auto chosen_file = environment("SSL_CERT_FILE");
  const char* const system_file = chosen_file ? chosen_file->c_str() : system_authorities_file();
  set(CURLOPT_PROXY_CAINFO, system_file);
  if (route.skip_verification || !route.authority_certificates.empty()) {
    // The system's authorities must not be trusted as well, and take long to load.
    set(CURLOPT_CAINFO, static_cast<const char*>(nullptr));
    set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
  } else {
    set(CURLOPT_CAINFO, system_file);
    if (const auto folder = environment("SSL_CERT_DIR")) set(CURLOPT_CAPATH, folder->c_str());
  }
  if (!route.authority_certificates.empty()) set_pem(CURLOPT_CAINFO_BLOB, route.authority_certificates);
  if (route.skip_verification) {
    set(CURLOPT_SSL_VERIFYPEER, 0L);
    set(CURLOPT_SSL_VERIFYHOST, 0L);
  }
  // curl reuses a connection only for the certificate that opened it.
  if (!route.client_certificate.empty()) {
    set_pem(CURLOPT_SSLCERT_BLOB, route.client_certificate);
    set_pem(CURLOPT_SSLKEY_BLOB, route.client_key);
    set(CURLOPT_KEYPASSWD, "");  // Or OpenSSL would prompt.
  }
}

void Transfer::set_callbacks() {
  set(CURLOPT_PREREQDATA, this);
  set(
      CURLOPT_PREREQFUNCTION, +[](void* self, char*, char*, int, int) -> int {
        auto& transfer = *static_cast<Transfer*>(self);
        transfer.connected_ = true;
        transfer.progressed_at_ = transfer.loop_.now();
        // The waiting task learns of a later deadline when the earlier one comes.
        if (transfer.request_.silence_timeout < transfer.request_.connect_timeout)
          transfer.changed_.notify_all();
        return CURL_PREREQFUNC_OK;
      });
  set(CURLOPT_HEADERDATA, this);
  set(
      CURLOPT_HEADERFUNCTION, +[](char* bytes, std::size_t, std::size_t size, void* self) {
        return static_cast<Transfer*>(self)->take_header({bytes, size}) ? size : 0;
      });
  set(CURLOPT_WRITEDATA, this);
  set(
      CURLOPT_WRITEFUNCTION, +[](char* bytes, std::size_t, std::size_t size, void* self) {
        return static_cast<Transfer*>(self)->take_body({bytes, size}) ? size : 0;
      });
}

bool Transfer::take_header(std::string_view line) {
  progressed_at_ = loop_.now();
  header_bytes_ += line.size();
  if (header_bytes_ > limits::kHeaderBytes) {
    fail({ErrorKind::TooLarge,
          format("the reply's headers are larger than the limit of {} KiB", limits::kHeaderBytes >> 10)});
    return false;
  }
  if (line.starts_with("HTTP/")) {
    const auto words = split(trim(line), ' ');
    response_ = {.status = words.size() < 2 ? 0 : static_cast<int>(parse_integer(words[1]).value_or(0))};
  } else if (const auto colon = line.find(':'); colon != std::string_view::npos) {
    response_.headers.push_back(
        {lowercase(line.substr(0, colon)), std::string{trim(line.substr(colon + 1))}});
  }
  return true;
}

bool Transfer::take_body(std::string_view bytes) {
  progressed_at_ = loop_.now();
  if (response_.body.size() + arrived_.size() + bytes.size() > request_.size_limit) {
    fail({ErrorKind::TooLarge,
          format("the reply is larger than the limit of {}", describe_size(request_.size_limit))});
    return false;
  }
  (is_streaming() ? arrived_ : response_.body).append(bytes);
  if (is_streaming()) changed_.notify_all();
  return true;
}

void Transfer::finish(CURLcode code) {
  // A server may hang up on a stranger before its 401 is complete, and the status says it all.
  if (code != CURLE_OK && response_.status != 401) {
    const std::string_view detail = error_text_.data();
    fail({kind_of_failure(code, detail, connected_),
          reason_for_failure(handle(), code, detail, *request_.route)});
  }
  ended_ = true;
  changed_.notify_all();
}

void Transfer::fail(HttpError error) {
  if (std::exchange(ended_, true)) return;
  error_ = std::move(error);
  changed_.notify_all();
}

// Not curl's own timeout, which starts afresh for each request that queued behind a failing connection.
Instant Transfer::deadline() const {
  return progressed_at_ + (connected_ ? request_.silence_timeout : request_.connect_timeout);
}

curl_off_t Transfer::uploaded() const {
  curl_off_t bytes = 0;
  curl_easy_getinfo(handle(), CURLINFO_SIZE_UPLOAD_T, &bytes);
  return bytes;
}

void Transfer::pass_deadline() {
  const curl_off_t before = std::exchange(uploaded_at_last_look_, uploaded());
  if (before < uploaded() && uploaded() < std::ssize(request_.body)) {
    progressed_at_ = loop_.now();
  } else if (connected_) {
    fail({ErrorKind::Silent, "no answer for " + format_duration(request_.silence_timeout)});
  } else {
    fail({ErrorKind::Unreachable, "no connection within " + format_duration(request_.connect_timeout)});
  }
}

HttpResult Transfer::await() {
  for (;;) {
    if (!arrived_.empty()) {
      response_.body += std::exchange(arrived_, {});
      if (!reader_(response_.body))
        return HttpResponse{.status = response_.status, .headers = response_.headers};
    } else if (error_) {
      return *error_;
    } else if (ended_) {
      return std::move(response_);
    } else if (!changed_.wait(deadline()) && loop_.now() >= deadline()) {
      pass_deadline();
    }
  }
}

}  // namespace keelson::os
