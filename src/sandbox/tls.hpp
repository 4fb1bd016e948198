#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "os/socket.hpp"
#include "sandbox/certificates.hpp"
#include "sandbox/openssl.hpp"

namespace keelson::sandbox {

// The server's end of TLS, over a socket that must outlive it.
class TlsChannel final : public os::Channel {
 public:
  TlsChannel(os::Runtime& runtime, const os::Socket& socket)
      : runtime_(runtime), descriptor_(socket.descriptor()) {}

  // The handshake, which must succeed before anything else is called.
  bool accept(const KeyPair& identity);

  std::string read() override;
  bool write(std::string_view bytes) override;

 private:
  // Repeats an OpenSSL call until it has got somewhere, and returns its last result.
  int drive(const std::function<int()>& call);

  os::Runtime& runtime_;
  int descriptor_;
  Owned<SSL> session_;
};

}  // namespace keelson::sandbox
