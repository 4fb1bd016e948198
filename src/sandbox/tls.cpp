#include "sandbox/tls.hpp"

#include <openssl/err.h>

namespace keelson::sandbox {

bool TlsChannel::accept(const KeyPair& identity) {
  const Owned<SSL_CTX> context{SSL_CTX_new(TLS_server_method())};
  const auto chain = read_certificates(identity.certificate);
  if (!context || chain.empty()) return false;
  SSL_CTX_use_certificate(context.get(), chain[0].get());
  for (std::size_t i = 1; i < chain.size(); ++i) SSL_CTX_add1_chain_cert(context.get(), chain[i].get());
  SSL_CTX_use_PrivateKey(context.get(), read_key(identity.key).get());
  session_.reset(SSL_new(context.get()));
  return session_ && SSL_set_fd(session_.get(), descriptor_) == 1 &&
         drive([this] { return SSL_accept(session_.get()); }) == 1;
}

std::string TlsChannel::read() {
  std::string bytes(SSL3_RT_MAX_PLAIN_LENGTH, '\0');
  const int count =
      drive([&] { return SSL_read(session_.get(), bytes.data(), static_cast<int>(bytes.size())); });
  bytes.resize(count > 0 ? static_cast<std::size_t>(count) : 0);
  return bytes;
}

bool TlsChannel::write(std::string_view bytes) {
  return drive([&] { return SSL_write(session_.get(), bytes.data(), static_cast<int>(bytes.size())); }) > 0;
}

int TlsChannel::drive(const std::function<int()>& call) {
  for (;;) {
    ERR_clear_error();  // The queue is the thread's, so other tasks leave their errors in it.
    const int result = call();
    switch (SSL_get_error(session_.get(), result)) {
      case SSL_ERROR_WANT_READ: runtime_.wait_readable(descriptor_); break;
      case SSL_ERROR_WANT_WRITE: runtime_.wait_writable(descriptor_); break;
      default: ERR_clear_error(); return result;
    }
  }
}

}  // namespace keelson::sandbox
