#include <nss.h>
#include <openssl/crypto.h>

namespace {

// A static program crashes in a plugin that was built for another C library, so it reads neither of the
// files that name plugins: nsswitch.conf and openssl.cnf. glibc has "files" and "dns" built in.
// It must precede other initialisers, since one of cpp-httplib's starts OpenSSL.
[[gnu::constructor(101)]] void load_no_plugins() {
  __nss_configure_lookup("hosts", "files dns");
  __nss_configure_lookup("passwd", "files");
  __nss_configure_lookup("services", "files");
  OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
}

}  // namespace
