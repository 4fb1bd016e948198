#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "os/socket.hpp"

namespace keelson::os {

struct ReceivedRequest {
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
  HttpConnection(Channel& channel, std::size_t body_limit) : channel_(channel), body_limit_(body_limit) {}

  // Nothing once the peer has gone, or has sent something else.
  std::optional<ReceivedRequest> receive();
  bool send(const HttpReply& reply);

 private:
  Channel& channel_;
  std::size_t body_limit_;
  std::string unread_;
};

}  // namespace keelson::os
