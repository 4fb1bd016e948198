#include "loopback/web_server.hpp"

#include <httplib.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <array>
#include <condition_variable>
#include <mutex>
#include <stdexcept>
#include <thread>
#include <utility>

#include "base/text.hpp"

namespace keelson::test {
namespace {

template <class T, void (*Free)(T*)>
using Owned = std::unique_ptr<T, std::integral_constant<void (*)(T*), Free>>;

std::string written_by(const std::function<void(BIO*)>& write) {
  const Owned<BIO, BIO_vfree> memory{BIO_new(BIO_s_mem())};
  write(memory.get());
  std::string text(BIO_ctrl_pending(memory.get()), '\0');
  BIO_read(memory.get(), text.data(), static_cast<int>(text.size()));
  return text;
}

// It asks for a client certificate, and takes any.
std::unique_ptr<httplib::Server> make_tls_server(const SelfSigned& identity) {
  return std::make_unique<httplib::SSLServer>([&](SSL_CTX& context) {
    const std::string pem = identity.certificate + identity.key;
    const Owned<BIO, BIO_vfree> source{BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size()))};
    const Owned<X509, X509_free> certificate{PEM_read_bio_X509(source.get(), nullptr, nullptr, nullptr)};
    const Owned<EVP_PKEY, EVP_PKEY_free> key{
        PEM_read_bio_PrivateKey(source.get(), nullptr, nullptr, nullptr)};
    SSL_CTX_set_verify(&context, SSL_VERIFY_PEER, [](int, X509_STORE_CTX*) { return 1; });
    SSL_CTX_set_num_tickets(&context, 0);
    return SSL_CTX_use_certificate(&context, certificate.get()) == 1 &&
           SSL_CTX_use_PrivateKey(&context, key.get()) == 1;
  });
}

WebRequest to_web_request(const httplib::Request& request) {
  WebRequest result{.method = request.method, .target = request.target, .body = request.body};
  for (const auto& [name, value] : request.headers) result.headers.emplace(lowercase(name), value);
  if (const X509* peer = request.ssl != nullptr ? SSL_get0_peer_certificate(request.ssl) : nullptr) {
    std::array<char, 64> name{};
    X509_NAME_get_text_by_NID(X509_get_subject_name(peer), NID_commonName, name.data(), name.size());
    result.client_name = name.data();
  }
  return result;
}

}  // namespace

SelfSigned self_signed(const std::string& common_name, const std::string& alternative_name) {
  const Owned<EVP_PKEY, EVP_PKEY_free> key{EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256")};
  const Owned<X509, X509_free> certificate{X509_new()};
  X509_set_version(certificate.get(), X509_VERSION_3);
  X509_gmtime_adj(X509_getm_notBefore(certificate.get()), -3600);
  X509_gmtime_adj(X509_getm_notAfter(certificate.get()), 3600);
  X509_NAME* subject = X509_get_subject_name(certificate.get());
  X509_NAME_add_entry_by_txt(subject, "CN", MBSTRING_UTF8,
                             reinterpret_cast<const unsigned char*>(common_name.c_str()), -1, -1, 0);
  X509_set_issuer_name(certificate.get(), subject);
  X509_set_pubkey(certificate.get(), key.get());
  const Owned<X509_EXTENSION, X509_EXTENSION_free> names{
      X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name, alternative_name.c_str())};
  X509_add_ext(certificate.get(), names.get(), -1);
  X509_sign(certificate.get(), key.get(), EVP_sha256());
  return {.certificate = written_by([&](BIO* out) { PEM_write_bio_X509(out, certificate.get()); }),
          .key = written_by([&](BIO* out) {
            PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
          })};
}

std::string WebRequest::header(const std::string& name) const {
  std::vector<std::string> values;
  for (auto [next, end] = headers.equal_range(name); next != end; ++next) values.push_back(next->second);
  return join(values, ",");
}

struct WebServer::State {
  void answer(const httplib::Request& request, httplib::Response& response) {
    const std::scoped_lock lock{mutex};
    const WebReply reply = handler(requests.emplace_back(to_web_request(request)));
    response.status = reply.status;
    response.headers.insert(reply.headers.begin(), reply.headers.end());
    if (!reply.stay_open) {
      response.set_content(reply.body, "application/json");
      return;
    }
    response.set_chunked_content_provider("text/event-stream",
                                          [this, body = reply.body](std::size_t, httplib::DataSink& sink) {
                                            if (!body.empty()) sink.write(body.data(), body.size());
                                            std::unique_lock waiting{mutex};
                                            closing.wait(waiting, [this] { return is_closing; });
                                            return false;
                                          });
  }

  Handler handler;
  bool is_tls = false;
  std::unique_ptr<httplib::Server> server;
  int port = 0;
  std::mutex mutex;
  std::condition_variable closing;
  bool is_closing = false;
  std::vector<WebRequest> requests;
  std::thread thread;
};

WebServer::WebServer(Handler handler, const std::optional<SelfSigned>& tls)
    : state_(std::make_unique<State>()) {
  state_->handler = std::move(handler);
  state_->is_tls = tls.has_value();
  state_->server = tls ? make_tls_server(*tls) : std::make_unique<httplib::Server>();
  httplib::Server& server = *state_->server;
  const httplib::Server::Handler answer = [this](const auto& request, auto& response) {
    state_->answer(request, response);
  };
  server.Get(".*", answer).Post(".*", answer).Patch(".*", answer).Delete(".*", answer);
  // Stopping waits for connections that are kept alive.
  server.set_keep_alive_max_count(1).set_tcp_nodelay(true);
  state_->port = server.bind_to_any_port("127.0.0.1");
  if (state_->port <= 0) throw std::runtime_error("cannot listen on loopback");
  state_->thread = std::thread{[&server] { server.listen_after_bind(); }};
  while (!server.is_running()) std::this_thread::yield();
}

WebServer::~WebServer() {
  {
    const std::scoped_lock lock{state_->mutex};
    state_->is_closing = true;
  }
  state_->closing.notify_all();
  state_->server->stop();
  state_->thread.join();
}

int WebServer::port() const { return state_->port; }

std::string WebServer::url() const {
  return format("{}://127.0.0.1:{}", state_->is_tls ? "https" : "http", port());
}

std::vector<WebRequest> WebServer::requests() const {
  const std::scoped_lock lock{state_->mutex};
  return state_->requests;
}

}  // namespace keelson::test
