#include "os/http_server.hpp"

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include "base/text.hpp"

namespace keelson::os {

namespace beast_http = boost::beast::http;

std::string_view ReceivedRequest::parameter(std::string_view name) const {
  for (const std::string_view pair : split(query, '&')) {
    if (pair.starts_with(name) && pair.substr(name.size()).starts_with('='))
      return pair.substr(name.size() + 1);
  }
  return {};
}

std::optional<ReceivedRequest> HttpConnection::receive() {
  beast_http::request_parser<beast_http::string_body> parser;
  parser.eager(true);
  parser.body_limit(body_limit_);
  parser.header_limit(kMebibyte);
  while (!parser.is_done()) {
    boost::beast::error_code error = beast_http::error::need_more;
    if (!unread_.empty()) unread_.erase(0, parser.put(boost::asio::buffer(unread_), error));
    if (!error) continue;
    const std::string more = error == beast_http::error::need_more ? channel_.read() : "";
    if (more.empty()) return std::nullopt;
    unread_ += more;
  }
  auto message = parser.release();
  const std::string target{message.target()};
  const std::size_t mark = target.find('?');
  return ReceivedRequest{.method = std::string{message.method_string()},
                         .path = target.substr(0, mark),
                         .query = mark == std::string::npos ? "" : target.substr(mark + 1),
                         .body = std::move(message.body())};
}

bool HttpConnection::send(const HttpReply& reply) {
  const std::string reason{beast_http::obsolete_reason(beast_http::int_to_status(reply.status))};
  return channel_.write(format("HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\n\r\n{}",
                               reply.status, reason, reply.content_type, reply.body.size(), reply.body));
}

}  // namespace keelson::os
