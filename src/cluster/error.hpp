#pragma once

#include <string>

#include "base/json.hpp"
#include "cluster/cluster.hpp"

namespace keelson::cluster {

// Every failed request is put in one of these classes, once.
enum class Fault {
  // These pass by themselves.
  Unreachable,
  Throttled,
  ServerBusy,  // 5xx that is not one of the below.

  // These pass when something else has happened.
  ApiDown,      // The backend of an aggregated API.
  WebhookDown,  // An admission or conversion webhook could not be called.
  NamespaceMissing,
  Terminating,  // The object's namespace or CRD is being deleted.

  NotFound,
  AlreadyExists,
  Stale,          // A resourceVersion or UID precondition failed.
  Expired,        // A watch or a paged list must start over.
  FieldConflict,  // Another manager owns a field.
  SchemaMismatch,
  Immutable,
  Invalid,
  Denied,  // By an admission webhook or policy.
  Forbidden,
  Unauthorized,
  TooLarge,
  Unusable,  // The connection cannot work: a bad certificate, a failing credential plugin.
};

// What the server's words add to a fault.
enum class Cause {
  Unspecified,
  ColdCache,             // A watch cache is still filling.
  ObjectNotFound,        // Rather than its kind, which a server that lags does not know yet.
  ReferenceNotFound,     // An account, role or class that the object names.
  AccountNotFound,       // The same, for a Pod's ServiceAccount.
  OtherUid,              // Another object has taken the name.
  StoredObjectMistyped,  // It no longer fits its schema, so nothing can be applied to it.
  DryRunUnsupported,     // By a webhook.
  ConversionWebhook,
  NoServicePort,
  QuotaExceeded,
  AlreadyAllocated,  // Another Service holds the address or the node port.
};

// What a server's message, or a status that quotes one, says of a webhook.
struct WebhookTrouble {
  std::string name;       // Empty if it names none.
  bool failed = false;    // It could not be called, rather than denying the request.
  bool lacks_ca = false;  // Its certificate is not trusted.
};
WebhookTrouble webhook_trouble_in(std::string_view message);

struct Error {
  Fault fault = Fault::Invalid;
  int status = 0;                   // 0 without a response.
  std::string message;              // The server's words. They may quote the request, Secret values included.
  Json causes;                      // Its details.causes.
  std::optional<Diagnostic> local;  // Without a response: what the client has to say.
  Cause cause = Cause::Unspecified;
  WebhookTrouble webhook;
};

template <class T = void>
using Reply = Result<T, Error>;

template <class T>
bool failed_with(const Reply<T>& reply, Fault fault) {
  return !reply && reply.error().fault == fault;
}

// The object, its namespace or its whole kind is not there.
inline bool is_absence(const Error& error) {
  return error.fault == Fault::NotFound || error.fault == Fault::NamespaceMissing;
}

Error classify(const Response& response);
Error classify(const NoResponse& silence);

// `doing` completes "cannot ...": "list Pods in shop".
Diagnostic explain(const Error& error, std::string_view doing);

}  // namespace keelson::cluster
