#pragma once

#include <curl/curl.h>

#include <array>
#include <memory>
#include <optional>

#include "os/http.hpp"

namespace keelson::os {

// One request as a libcurl easy handle, and what has come of it so far. Only HttpClient uses it.
class Transfer {
 public:
  Transfer(Loop& loop, const HttpRequest& request, const BodyReader& reader);

  CURL* handle() const { return handle_.get(); }
  bool has_ended() const { return ended_; }
  curl_off_t uploaded() const;

  void finish(CURLcode code);
  void fail(HttpError error);

  // Blocks the calling task, feeding the reader meanwhile.
  HttpResult await();

 private:
  template <class Value>
  void set(CURLoption option, Value value);
  void set_pem(CURLoption option, const std::string& pem);
  void set_message();
  void set_route(const Route& route);
  void set_callbacks();

  bool take_header(std::string_view line);
  bool take_body(std::string_view bytes);
  bool is_streaming() const { return reader_ && response_.status == 200; }
  Instant deadline() const;
  void pass_deadline();

  using List = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

  Loop& loop_;
  const HttpRequest& request_;
  const BodyReader& reader_;
  Signal changed_;
  Instant progressed_at_;
  curl_off_t uploaded_at_last_look_ = 0;
  std::size_t header_bytes_ = 0;
  bool connected_ = false;
  bool ended_ = false;
  std::optional<HttpError> error_;
  HttpResponse response_;
  std::string arrived_;  // Apart from the body, which a reader may hold across a wait.
  std::array<char, CURL_ERROR_SIZE> error_text_{};
  List headers_{nullptr, curl_slist_free_all};
  List connect_to_{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle_{curl_easy_init(), curl_easy_cleanup};
};

}  // namespace keelson::os
