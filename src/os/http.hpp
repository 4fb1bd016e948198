#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "os/files.hpp"
#include "os/runtime.hpp"

namespace keelson::os {

struct HttpHeader {
  std::string name, value;
  bool operator==(const HttpHeader&) const = default;
};

// How a server is reached, and who each side must prove to be. Certificates and keys are PEM text.
struct Route {
  std::string proxy;       // Empty for none: the environment is not consulted. See proxy_for().
  std::string connect_to;  // "host:port" to dial instead of the URL's, whose name TLS still verifies.
  std::string authority_certificates;  // The system's when empty.
  bool skip_verification = false;
  std::string client_certificate, client_key;
};

struct HttpRequest {
  std::string method = "GET";
  std::string url;
  std::vector<HttpHeader> headers;
  std::string_view body;
  std::shared_ptr<const Route> route = std::make_shared<Route>();
  bool accept_gzip = true;
  std::size_t size_limit = 256 * kMebibyte;  // On the unread part of the reply, once decompressed.
  Duration connect_timeout = 15s;
  Duration silence_timeout = 60s;  // The longest time without progress, once connected.
};

struct HttpResponse {
  int status = 0;
  std::vector<HttpHeader> headers;  // Names are lowercase.
  std::string body;

  // The first with this name; empty if there is none.
  std::string_view header(std::string_view name) const;
};

struct HttpError {
  enum class Kind {
    Unreachable,  // Nothing was sent.
    Broken,
    Silent,
    Untrusted,  // The server's certificate.
    Unusable,   // Our own certificate, URL or headers, or the peer's protocol: trying again cannot help.
    TooLarge,
  };
  Kind kind = Kind::Broken;
  std::string reason;  // Holds no URL and no header value.
};

using HttpResult = Result<HttpResponse, HttpError>;

// Takes what it can from the front of `unread`, and returns false to end the request. It may wait.
using BodyReader = std::function<bool(std::string& unread)>;

// HTTP on a Runtime. Calls block the calling task, and cancelling the task abandons the request. Requests to
// one https server share an HTTP/2 connection. Redirects are returned, not followed: see download().
class HttpClient {
 public:
  explicit HttpClient(Runtime& runtime);
  ~HttpClient();

  // With status 200, `reader` gets the body as it arrives, and what it leaves ends up in the response.
  HttpResult send(const HttpRequest& request, const BodyReader& reader = nullptr);

  // When bytes last came in, on any connection.
  Instant last_heard() const;

  // Fails every request in flight, and closes every connection.
  void disconnect(const HttpError& why);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace keelson::os
