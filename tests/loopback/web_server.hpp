#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace keelson::test {

// A self-signed certificate and its key, as PEM.
struct SelfSigned {
  std::string certificate, key;
};

// `alternative_name` is as OpenSSL writes it: "IP:127.0.0.1", "DNS:api.test".
SelfSigned self_signed(const std::string& common_name, const std::string& alternative_name = "IP:127.0.0.1");

struct WebRequest {
  std::string method, target, body;
  std::multimap<std::string, std::string> headers;  // Names are lowercase.
  std::string client_name;                          // From its certificate.

  // All values, joined by commas.
  std::string header(const std::string& name) const;
};

struct WebReply {
  int status = 200;
  std::string body;
  std::multimap<std::string, std::string> headers;
  bool stay_open = false;  // After the body, say nothing more until the server is destroyed.
};

// An HTTP/1.1 server on a free port of loopback. The handler runs on other threads, one call at a time.
class WebServer {
 public:
  using Handler = std::function<WebReply(const WebRequest&)>;

  explicit WebServer(Handler handler, const std::optional<SelfSigned>& tls = std::nullopt);
  ~WebServer();

  int port() const;
  std::string url() const;
  std::vector<WebRequest> requests() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace keelson::test
