#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "keelson/connection.hpp"
#include "keelson/object_key.hpp"
#include "sandbox/audit.hpp"
#include "sandbox/configuration.hpp"
#include "sandbox/programs.hpp"

namespace keelson::sandbox {

// May do anything.
inline constexpr std::string_view kAdmin = "admin";

struct Options {
  std::string kube_version;     // "1.30" or "1.30.3". Empty for the default.
  Duration latency{};           // Added to each round trip of a client.
  bool faulty_network = false;  // Allows cut_connections() and stall_connections().
  bool audit = false;           // Allows requests_since().
  std::vector<User> users;      // Each gets a token, and only the rights that RBAC gives it.

  Duration pod_start_delay{};  // For Pods whose annotations name none.

  // Secrets that Certificates are going to name. A Pod that mounts one waits for it, even if the Pod comes
  // first.
  std::set<ObjectKey> issued_secrets;

  Progress on_progress;  // Called on the sandbox's thread, while start() waits.
};

// A throwaway cluster: a real control plane on loopback, with stand-ins for a node and for what its Pods
// would do. It runs on a thread of its own, so the caller may block; destroying it ends it and removes its
// files.
class Sandbox {
 public:
  // This and the other calls that wait block only the calling task of `runtime`, and may be cancelled.
  static Result<std::unique_ptr<Sandbox>> start(os::Runtime& runtime, Options options = {});
  ~Sandbox();

  const Programs& programs() const;
  const os::Path& folder() const;
  std::string server() const;  // "https://127.0.0.1:PORT"
  std::string etcd_endpoint() const;
  const std::string& authority() const;  // The CA's certificate, in PEM.

  // For the administrator, or one of Options::users.
  os::Path kubeconfig(std::string_view user = kAdmin) const;
  const std::string& token(std::string_view user = kAdmin) const;
  Connection connection() const { return {.kubeconfig = kubeconfig()}; }

  // A folder with the sandbox's kubectl, if it has one.
  os::Path tools() const { return folder() / "bin"; }

  // KUBECONFIG and PATH, for a program that is to work on the sandbox.
  std::map<std::string, std::string> environment() const;

  // For any user at all. The kubeconfig holds such a certificate.
  KeyPair client_certificate(const User& user) const;
  Result<os::Path> write_kubeconfig(const User& user) const;

  // Kills the API server, and returns once it is ready again.
  Result<> restart_api_server();

  // Closes the clients' open connections, or makes them drop all data without a sign. New ones work.
  Result<> cut_connections();
  Result<> stall_connections();

  // Returns only if a part of the control plane dies.
  Diagnostic wait_for_failure();

  // What clients have asked since the mark was taken. The control plane and the stand-ins are left out.
  std::size_t audit_mark() const;
  std::vector<AuditedRequest> requests_since(std::size_t mark = 0) const;

 private:
  struct Thread;
  explicit Sandbox(os::Runtime& runtime);

  std::unique_ptr<Thread> thread_;
};

}  // namespace keelson::sandbox
