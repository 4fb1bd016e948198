#include "cluster/error.hpp"

#include <initializer_list>

#include "base/text.hpp"

namespace keelson::cluster {
namespace {

bool says(std::string_view message, std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return contains(message, phrase); });
}

bool has_cause(const Json& status, std::string_view reason) {
  return std::ranges::any_of(items_at(status, "details.causes"),
                             [&](const Json& cause) { return text_at(cause, "reason") == reason; });
}

// Webhooks choose their own status codes, and the server reports several permanent faults as 500.
std::optional<Fault> fault_by_words(std::string_view message) {
  if (says(message, {"denied the request", "denied request"})) return Fault::Denied;
  if (says(message, {"failed calling webhook", "conversion webhook for "})) return Fault::WebhookDown;
  if (says(message, {"failed to create typed ", "strict decoding error"})) return Fault::SchemaMismatch;
  if (says(message, {"request is too large", "message larger than max"})) return Fault::TooLarge;
  if (says(message, {"custom resource definition is terminating"})) return Fault::Terminating;
  if (says(message, {"request to convert CR to an invalid group/version"})) return Fault::Invalid;
  if (says(message, {"status unknown for quota"})) return Fault::ServerBusy;
  return std::nullopt;
}

Fault fault_by_code(int code, std::string_view message, const Json& status) {
  switch (code) {
    case 401: return Fault::Unauthorized;
    case 403: return has_cause(status, "NamespaceTerminating") ? Fault::Terminating : Fault::Forbidden;
    case 404: return message.starts_with("namespaces \"") ? Fault::NamespaceMissing : Fault::NotFound;
    case 408: return Fault::ServerBusy;
    case 409:
      if (has_cause(status, "FieldManagerConflict")) return Fault::FieldConflict;
      return text_at(status, "reason") == "AlreadyExists" ? Fault::AlreadyExists : Fault::Stale;
    case 410: return Fault::Expired;
    case 413: return Fault::TooLarge;
    case 422:
      return says(message, {"is immutable", "cannot change roleRef", "updates to statefulset spec",
                            "may not change once set", "pod updates may not", "may not be changed",
                            "updates to parameters are forbidden", "updates to provisioner are forbidden",
                            "updates to reclaimPolicy are forbidden"})
                 ? Fault::Immutable
                 : Fault::Invalid;
    case 429: return Fault::Throttled;
    case 503:
      return message == "service unavailable" || says(message, {"error trying to reach service"})
                 ? Fault::ApiDown
                 : Fault::ServerBusy;
    default: return code >= 500 ? Fault::ServerBusy : Fault::Invalid;
  }
}

Cause cause_by_words(Fault fault, std::string_view message) {
  if (contains(message, "storage is (re)initializing")) return Cause::ColdCache;
  if (contains(message, "does not support dry run")) return Cause::DryRunUnsupported;
  if (contains(message, "typed live object")) return Cause::StoredObjectMistyped;
  if (fault == Fault::WebhookDown) {
    if (contains(message, "conversion webhook")) return Cause::ConversionWebhook;
    return contains(message, "no service port") ? Cause::NoServicePort : Cause::Unspecified;
  }
  if (fault == Fault::Stale && contains(message, "UID")) return Cause::OtherUid;
  if (fault == Fault::Forbidden && contains(message, "error looking up service account"))
    return Cause::AccountNotFound;
  if (fault == Fault::Forbidden && contains(message, "exceeded quota")) return Cause::QuotaExceeded;
  if (fault != Fault::Denied && contains(message, "already allocated")) return Cause::AlreadyAllocated;
  if (fault != Fault::Forbidden && message.ends_with("\" not found")) return Cause::ObjectNotFound;
  return contains(message, " found") ? Cause::ReferenceNotFound : Cause::Unspecified;
}

}  // namespace

WebhookTrouble webhook_trouble_in(std::string_view message) {
  const auto failed = between(message, "failed calling webhook \"", "\"");
  return {std::string{failed.value_or(between(message, "webhook \"", "\"").value_or(""))}, failed.has_value(),
          says(message, {"x509:", "unable to load root certificates"})};
}

Error classify(const Response& response) {
  constexpr std::size_t kLongestPlainBody = 500;  // A proxy may answer with a whole page.
  const Json status = parse_json(response.body).value_or(nullptr);
  std::string message = string_at(status, "message");
  if (message.empty()) message = trim(response.body).substr(0, kLongestPlainBody);
  if (message.empty()) message = format("HTTP status {}", response.status);
  const Fault fault = fault_by_words(message).value_or(fault_by_code(response.status, message, status));
  return {.fault = fault,
          .status = response.status,
          .message = message,
          .causes = at(status, "details.causes"),
          .cause = cause_by_words(fault, message),
          .webhook = webhook_trouble_in(message)};
}

Error classify(const NoResponse& silence) {
  return {.fault = silence.transient ? Fault::Unreachable : Fault::Unusable,
          .message = silence.why.message,
          .local = silence.why};
}

Diagnostic explain(const Error& error, std::string_view doing) {
  if (error.local) return *error.local;
  if (error.fault == Fault::Unauthorized) {
    return {.code = "unauthorized",
            .message = "the server does not accept your credentials: log in again, or check the kubeconfig"};
  }
  Diagnostic failed{.code = "request-failed", .message = format("cannot {}: {}", doing, error.message)};
  failed.quoted = error.message.size();
  if (error.fault == Fault::Forbidden) failed.code = "forbidden";
  return failed;
}

}  // namespace keelson::cluster
