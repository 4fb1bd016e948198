#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "sandbox/socket.hpp"

namespace keelson::sandbox {

struct HttpRequest {
  std::string method, path, query, body;

  // Not unescaped. Empty if it is absent.
  std::string_view parameter(std::string_view name) const;
};

struct HttpReply {
  int status = 200;
  std::string body;
  std::string content_type = "application/json";
};

// The server's end of an HTTP/1.1 connection.
class HttpConnection {
 public:
  explicit HttpConnection(Socket& socket) : socket_(socket) {}

  // Nothing once the peer has gone, or has sent something else.
  std::optional<HttpRequest> receive();
  bool send(const HttpReply& reply);

 private:
  Socket& socket_;
  std::string unread_;
};

}  // namespace keelson::sandbox
