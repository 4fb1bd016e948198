#include "kube/credentials.hpp"

#include <utility>

#include "base/encoding.hpp"
#include "base/text.hpp"

namespace keelson::kube {
namespace {

// The kubelet, among others, rotates these files.
constexpr auto kRereadAfter = 60s;

Result<Proof> read_own_proof(const User& user, WallTime now) {
  auto token = user.token.read();
  if (!token && !user.token.data.empty()) token = user.token.data;
  if (!token) return token.error();
  const auto certificate = user.certificate.read();
  if (!certificate) return certificate.error();
  const auto key = user.key.read();
  if (!key) return key.error();

  Proof proof{.certificate = *certificate, .key = *key, .expires = now + kRereadAfter};
  if (!trim(*token).empty()) {
    proof.authorization = format("Bearer {}", trim(*token));
  } else if (!user.name.empty()) {
    proof.authorization = "Basic " + base64_encode(user.name + ":" + user.password);
  }
  return proof;
}

}  // namespace

Credentials::Credentials(os::Runtime& runtime, const Target& target, os::Route route)
    : runtime_(runtime), target_(target), route_(std::move(route)), renewal_(runtime.loop()) {}

bool Credentials::is_fresh() const {
  return latest_ && *latest_ && (!expires_ || runtime_.loop().wall_time() < *expires_);
}

Credentials::Current Credentials::current() {
  if (is_fresh()) return latest_;
  if (renewal_.size() == 0) renewal_.spawn([this] { renew(); });
  renewal_.join();
  return latest_;
}

Credentials::Current Credentials::replace(const std::shared_ptr<const Pass>& refused) {
  if (latest_ && *latest_ == refused) expires_ = WallTime{};
  auto next = current();
  const bool is_same = next && (*next)->authorization == refused->authorization &&
                       (*next)->route->client_certificate == refused->route->client_certificate;
  return is_same ? nullptr : next;
}

void Credentials::renew() {
  const User& user = target_.user;
  const auto proof = user.plugin ? run_plugin(runtime_, *user.plugin, target_.server)
                                 : read_own_proof(user, runtime_.loop().wall_time());
  if (!proof) {
    // A file may be missing for a moment while it is rotated, and what it held may still serve.
    if (user.plugin || !latest_ || !*latest_) latest_ = Current{proof.error()};
    return;
  }
  auto route = std::make_shared<os::Route>(route_);
  route->client_certificate = proof->certificate;
  route->client_key = proof->key;
  latest_ = std::make_shared<const Pass>(Pass{proof->authorization, std::move(route)});
  expires_ = proof->expires;
}

}  // namespace keelson::kube
