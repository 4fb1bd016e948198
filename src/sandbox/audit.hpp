#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace keelson::sandbox {

// One request, as the API server logged it.
struct AuditedRequest {
  std::string user;
  std::string verb;  // "get", "list", "watch", "create", "update", "patch", "delete" or "deletecollection"
  std::string uri;
  std::string group, resource, subresource, ns, name;
  int status = 0;  // 0 while the server has not finished with it.

  // Whether it asked for a change to be stored, and has not been refused.
  bool is_write() const;
};

// The requests whose arrival is in this part of the log, in that order.
std::vector<AuditedRequest> parse_audit_log(std::string_view log);

}  // namespace keelson::sandbox
