#include "os/http.hpp"

#include <curl/curl.h>
#include <poll.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "base/scope_exit.hpp"
#include "os/transfer.hpp"

namespace keelson::os {

// A libcurl multi handle, and the task that runs it whenever one of its sockets or its timer asks.
struct HttpClient::State {
  explicit State(Runtime& owner) : runtime(owner), loop(owner.loop()) {
    curl_global_init(CURL_GLOBAL_DEFAULT);
    open();
    pump.spawn([this] {
      for (;;) turn();
    });
  }

  ~State() {
    pump.cancel_and_join();
    close();
  }

  void open() {
    multi = curl_multi_init();
    curl_multi_setopt(multi, CURLMOPT_MAXCONNECTS, 128L);  // The default shrinks whenever few requests run.
    curl_multi_setopt(multi, CURLMOPT_SOCKETDATA, this);
    curl_multi_setopt(
        multi, CURLMOPT_SOCKETFUNCTION, +[](CURL*, curl_socket_t fd, int what, void* self, void*) {
          static_cast<State*>(self)->watch(fd, what);
          return 0;
        });
    curl_multi_setopt(multi, CURLMOPT_TIMERDATA, this);
    curl_multi_setopt(
        multi, CURLMOPT_TIMERFUNCTION, +[](CURLM*, long milliseconds, void* self) {
          static_cast<State*>(self)->set_timer(milliseconds);
          return 0;
        });
  }

  void close() {
    while (!transfers.empty()) remove(**transfers.begin());
    curl_multi_cleanup(multi);
    sockets.clear();
    ready.clear();
    timer.reset();
  }

  void add(Transfer& transfer) {
    if (const CURLMcode code = curl_multi_add_handle(multi, transfer.handle()); code != CURLM_OK) {
      transfer.fail({HttpError::Kind::Unusable, curl_multi_strerror(code)});
    } else {
      transfers.insert(&transfer);
    }
  }

  void remove(Transfer& transfer) {
    if (transfers.erase(&transfer) > 0) curl_multi_remove_handle(multi, transfer.handle());
  }

  void watch(int fd, int what) {
    sockets.erase(fd);
    if (what == CURL_POLL_REMOVE) return;
    const auto events = static_cast<short>(((what & CURL_POLL_IN) != 0 ? POLLIN : 0) |
                                           ((what & CURL_POLL_OUT) != 0 ? POLLOUT : 0));
    sockets.try_emplace(fd, runtime, fd, events, [this, fd](short happened) {
      if ((happened & POLLIN) != 0) heard_at = loop.now();
      // A hang-up or an error is left for curl to meet as it reads.
      ready[fd] |= ((happened & ~POLLOUT) != 0 ? CURL_CSELECT_IN : 0) |
                   ((happened & POLLOUT) != 0 ? CURL_CSELECT_OUT : 0);
      stirred.notify_all();
    });
  }

  void set_timer(long milliseconds) {
    timer.reset();
    if (milliseconds >= 0) timer = loop.now() + std::chrono::milliseconds{milliseconds};
    stirred.notify_all();
  }

  void turn() {
    if (ready.empty()) stirred.wait(timer);
    int running = 0;
    for (const auto& [fd, events] : std::exchange(ready, {}))
      curl_multi_socket_action(multi, fd, events, &running);
    if (timer && *timer <= loop.now()) {
      timer.reset();
      curl_multi_socket_action(multi, CURL_SOCKET_TIMEOUT, 0, &running);
    }
    collect();
  }

  void collect() {
    int left = 0;
    while (const CURLMsg* message = curl_multi_info_read(multi, &left)) {
      Transfer* transfer = nullptr;
      curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
      transfer->finish(message->data.result);
      remove(*transfer);
    }
  }

  Runtime& runtime;
  Loop& loop;
  CURLM* multi = nullptr;
  std::set<Transfer*> transfers;
  std::map<int, Watcher> sockets;
  std::map<int, int> ready;  // What poll found for each socket, in curl's terms.
  std::optional<Instant> timer;
  Instant heard_at;
  Signal stirred{loop};
  TaskGroup pump{loop};
};

std::string_view HttpResponse::header(std::string_view name) const {
  const auto found = std::ranges::find(headers, name, &HttpHeader::name);
  return found == headers.end() ? std::string_view{} : found->value;
}

HttpClient::HttpClient(Runtime& runtime) : state_(std::make_unique<State>(runtime)) {}

HttpClient::~HttpClient() = default;

HttpResult HttpClient::send(const HttpRequest& request, const BodyReader& reader) {
  Transfer transfer{state_->loop, request, reader};
  if (!transfer.has_ended()) state_->add(transfer);
  const ScopeExit leave{[&] { state_->remove(transfer); }};
  return transfer.await();
}

Instant HttpClient::last_heard() const { return state_->heard_at; }

void HttpClient::disconnect(const HttpError& why) {
  for (Transfer* transfer : state_->transfers) transfer->fail(why);
  state_->close();
  state_->open();
}

}  // namespace keelson::os
