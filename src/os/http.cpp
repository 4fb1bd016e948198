#include "os/http.hpp"

#include <curl/curl.h>
#include <poll.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "base/scope_exit.hpp"
#include "os/transfer.hpp"

namespace keelson::os {
namespace {

constexpr Duration kRest = 5ms;

short to_poll_events(int what) {
  return static_cast<short>(((what & CURL_POLL_IN) != 0 ? POLLIN : 0) |
                            ((what & CURL_POLL_OUT) != 0 ? POLLOUT : 0));
}

// A hang-up or an error is left for curl to meet as it reads.
int to_curl_events(short happened) {
  return ((happened & ~POLLOUT) != 0 ? CURL_CSELECT_IN : 0) |
         ((happened & POLLOUT) != 0 ? CURL_CSELECT_OUT : 0);
}

}  // namespace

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
    wanted.clear();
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
    wanted[fd] = what;
    if (what == CURL_POLL_REMOVE) wanted.erase(fd);
    poll_for(fd, what);
  }

  void poll_for(int fd, int what) {
    sockets.erase(fd);
    if (what == CURL_POLL_REMOVE) return;
    sockets.try_emplace(fd, runtime, fd, to_poll_events(what), [this, fd](short happened) {
      if ((happened & POLLIN) != 0) heard_at = loop.now();
      ready[fd] |= to_curl_events(happened);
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
    std::vector<int> fruitless;
    for (const auto& [fd, events] : std::exchange(ready, {})) {
      const bool only_writable = events == CURL_CSELECT_OUT;
      const curl_off_t before = only_writable ? uploaded() : 0;
      act(fd, events);
      if (only_writable && uploaded() == before) fruitless.push_back(fd);
    }
    if (timer && *timer <= loop.now()) {
      timer.reset();
      act(CURL_SOCKET_TIMEOUT, 0);
    }
    collect();
    rest(fruitless);
  }

  void act(curl_socket_t fd, int events) const {
    int running = 0;
    curl_multi_socket_action(multi, fd, events, &running);
  }

  curl_off_t uploaded() const {
    curl_off_t total = 0;
    for (const Transfer* transfer : transfers) total += transfer->uploaded();
    return total;
  }

  // curl 7.88 goes on asking to write while HTTP/2's flow control forbids it, which would spin for a whole
  // round trip. What lifts the ban is something to read, so for a moment only that is awaited.
  void rest(std::vector<int> fds) {
    const auto is_not_both_ways = [this](int fd) {
      return !wanted.contains(fd) || wanted[fd] != CURL_POLL_INOUT;
    };
    std::erase_if(fds, is_not_both_ways);
    if (fds.empty()) return;
    for (const int fd : fds) poll_for(fd, CURL_POLL_IN);
    stirred.wait(std::min(timer.value_or(Instant::max()), loop.now() + kRest));
    std::erase_if(fds, is_not_both_ways);
    for (const int fd : fds) poll_for(fd, CURL_POLL_INOUT);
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
  std::map<int, int> wanted;  // What curl asks of each socket.
  std::map<int, int> ready;   // What poll found for each socket, in curl's terms.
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
