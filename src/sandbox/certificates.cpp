#include "sandbox/certificates.hpp"

#include <openssl/err.h>
#include <openssl/rand.h>

#include <array>
#include <cstdint>
#include <stdexcept>

#include "base/encoding.hpp"
#include "sandbox/openssl.hpp"

namespace keelson::sandbox {
namespace {

constexpr long kDaySeconds = 24L * 60 * 60;
constexpr std::size_t kLongestName = 64;

// These calls fail only for lack of memory or entropy.
void must(bool succeeded) {
  if (!succeeded) throw std::runtime_error{"OpenSSL cannot make a certificate"};
}

Owned<BIO> reader_of(std::string_view text) {
  return Owned<BIO>{BIO_new_mem_buf(text.empty() ? "" : text.data(), static_cast<int>(text.size()))};
}

std::string text_of(BIO* bio) {
  char* data = nullptr;
  const long size = BIO_get_mem_data(bio, &data);
  return {data, static_cast<std::size_t>(size)};
}

KeyPair to_pem(X509* certificate, EVP_PKEY* key) {
  const Owned<BIO> public_part{BIO_new(BIO_s_mem())};
  const Owned<BIO> private_part{BIO_new(BIO_s_mem())};
  must(PEM_write_bio_X509(public_part.get(), certificate) == 1);
  // The API server derives a public key only from the traditional form.
  must(PEM_write_bio_PrivateKey_traditional(private_part.get(), key, nullptr, nullptr, 0, nullptr, nullptr) ==
       1);
  return {text_of(public_part.get()), text_of(private_part.get())};
}

void add_name(X509* certificate, const char* field, std::string_view text) {
  text = text.substr(0, kLongestName);
  X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), field, MBSTRING_UTF8,
                             reinterpret_cast<const unsigned char*>(text.data()),
                             static_cast<int>(text.size()), -1, 0);
}

void add_extension(X509* certificate, int id, const char* value) {
  const Owned<X509_EXTENSION> extension{X509V3_EXT_conf_nid(nullptr, nullptr, id, value)};
  must(extension && X509_add_ext(certificate, extension.get(), -1) == 1);
}

void add_hosts(X509* certificate, const std::vector<std::string>& hosts) {
  if (hosts.empty()) return;
  const Owned<GENERAL_NAMES> names{GENERAL_NAMES_new()};
  for (const std::string& host : hosts) {
    GENERAL_NAME* name = a2i_GENERAL_NAME(nullptr, nullptr, nullptr, GEN_IPADD, host.c_str(), 0);
    if (name == nullptr) name = a2i_GENERAL_NAME(nullptr, nullptr, nullptr, GEN_DNS, host.c_str(), 0);
    if (name != nullptr) sk_GENERAL_NAME_push(names.get(), name);
  }
  ERR_clear_error();
  must(X509_add1_ext_i2d(certificate, NID_subject_alt_name, names.get(), 0, 0) == 1);
}

Owned<X509> unsigned_certificate(const Subject& subject, EVP_PKEY* key) {
  Owned<X509> certificate{X509_new()};
  std::uint64_t serial = 0;
  must(certificate && key != nullptr &&
       RAND_bytes(reinterpret_cast<unsigned char*>(&serial), sizeof serial) == 1);
  X509_set_version(certificate.get(), X509_VERSION_3);
  ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate.get()), serial);
  X509_gmtime_adj(X509_getm_notBefore(certificate.get()), -kDaySeconds);
  X509_gmtime_adj(X509_getm_notAfter(certificate.get()), 365 * kDaySeconds);
  X509_set_pubkey(certificate.get(), key);
  for (const std::string& group : subject.groups) add_name(certificate.get(), "O", group);
  add_name(certificate.get(), "CN", subject.name);
  add_hosts(certificate.get(), subject.hosts);
  return certificate;
}

void sign(X509* certificate, X509* issuer, EVP_PKEY* issuers_key) {
  X509_set_issuer_name(certificate, X509_get_subject_name(issuer));
  must(X509_sign(certificate, issuers_key, EVP_sha256()) > 0);
}

Owned<EVP_PKEY> new_key() { return Owned<EVP_PKEY>{EVP_EC_gen("P-256")}; }

}  // namespace

Owned<EVP_PKEY> read_key(std::string_view pem) {
  // Without a callback, OpenSSL would ask for an encrypted key's password on the terminal.
  pem_password_cb* const no_password = [](char*, int, int, void*) { return -1; };
  Owned<EVP_PKEY> key{PEM_read_bio_PrivateKey(reader_of(pem).get(), nullptr, no_password, nullptr)};
  ERR_clear_error();
  return key;
}

std::vector<Owned<X509>> read_certificates(std::string_view pem) {
  const Owned<BIO> reader = reader_of(pem);
  std::vector<Owned<X509>> certificates;
  while (X509* next = PEM_read_bio_X509(reader.get(), nullptr, nullptr, nullptr))
    certificates.emplace_back(next);
  ERR_clear_error();
  return certificates;
}

KeyPair make_authority(std::string_view name) {
  const Owned<EVP_PKEY> key = new_key();
  const Owned<X509> certificate = unsigned_certificate({.name = std::string{name}}, key.get());
  add_extension(certificate.get(), NID_basic_constraints, "critical,CA:TRUE");
  add_extension(certificate.get(), NID_key_usage, "critical,keyCertSign");
  sign(certificate.get(), certificate.get(), key.get());
  return to_pem(certificate.get(), key.get());
}

KeyPair issue_certificate(const KeyPair& authority, const Subject& subject) {
  const Owned<EVP_PKEY> key = new_key();
  const Owned<X509> certificate = unsigned_certificate(subject, key.get());
  add_extension(certificate.get(), NID_key_usage, "critical,digitalSignature");
  add_extension(certificate.get(), NID_ext_key_usage, "serverAuth,clientAuth");
  sign(certificate.get(), read_certificates(authority.certificate).at(0).get(),
       read_key(authority.key).get());
  return to_pem(certificate.get(), key.get());
}

bool can_serve(const KeyPair& pair, std::string_view host) {
  const auto chain = read_certificates(pair.certificate);
  const Owned<EVP_PKEY> key = read_key(pair.key);
  return !chain.empty() && key && X509_check_private_key(chain[0].get(), key.get()) == 1 &&
         X509_check_host(chain[0].get(), host.data(), host.size(), X509_CHECK_FLAG_NEVER_CHECK_SUBJECT,
                         nullptr) == 1;
}

bool trusts(std::string_view bundle, std::string_view chain) {
  const auto presented = read_certificates(chain);
  if (presented.empty()) return false;
  const Owned<X509_STORE> store{X509_STORE_new()};
  for (const auto& root : read_certificates(bundle)) X509_STORE_add_cert(store.get(), root.get());
  // As in Go, any certificate of the bundle is a root, self-signed or not.
  X509_STORE_set_flags(store.get(), X509_V_FLAG_PARTIAL_CHAIN);

  STACK_OF(X509)* const intermediates = sk_X509_new_null();
  for (const auto& certificate : presented) sk_X509_push(intermediates, certificate.get());
  const Owned<X509_STORE_CTX> check{X509_STORE_CTX_new()};
  const bool trusted =
      X509_STORE_CTX_init(check.get(), store.get(), presented[0].get(), intermediates) == 1 &&
      X509_verify_cert(check.get()) == 1;
  sk_X509_free(intermediates);
  return trusted;
}

std::string random_token() {
  std::array<char, 32> bytes{};
  must(RAND_bytes(reinterpret_cast<unsigned char*>(bytes.data()), static_cast<int>(bytes.size())) == 1);
  return sha256_hex({bytes.data(), bytes.size()});
}

}  // namespace keelson::sandbox
