#include "sandbox/audit.hpp"

#include <map>

#include "base/json.hpp"
#include "base/text.hpp"

namespace keelson::sandbox {

bool AuditedRequest::is_write() const {
  const bool changes = verb == "create" || verb == "update" || verb == "patch" || verb.starts_with("delete");
  const bool only_asks =
      group == "authorization.k8s.io" || group == "authentication.k8s.io" || contains(uri, "dryRun=");
  return changes && !only_asks && status < 300;
}

std::vector<AuditedRequest> parse_audit_log(std::string_view log) {
  std::vector<AuditedRequest> requests;
  std::map<std::string, std::size_t> positions;
  for (const std::string_view line : split(log, '\n')) {
    const auto event = parse_json(line);
    if (!event) continue;  // The server is still writing it.
    const std::string id = string_at(*event, "auditID");
    if (text_at(*event, "stage") == "RequestReceived") {
      positions[id] = requests.size();
      requests.push_back({.user = string_at(*event, "user.username"),
                          .verb = string_at(*event, "verb"),
                          .uri = string_at(*event, "requestURI")});
    }
    const auto position = positions.find(id);
    if (position == positions.end()) continue;
    AuditedRequest& request = requests[position->second];
    request.group = text_at(*event, "objectRef.apiGroup");
    request.resource = text_at(*event, "objectRef.resource");
    request.subresource = text_at(*event, "objectRef.subresource");
    request.ns = text_at(*event, "objectRef.namespace");
    request.name = text_at(*event, "objectRef.name");
    request.status = static_cast<int>(integer_at(*event, "responseStatus.code").value_or(0));
  }
  return requests;
}

}  // namespace keelson::sandbox
