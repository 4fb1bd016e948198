#include "sources/charts/cluster_view.hpp"

#include <algorithm>
#include <vector>

#include "base/text.hpp"
#include "manifest/kinds.hpp"

namespace keelson::sources {
namespace {

// An object or a list of them. Subresources are out, since a GET of `exec` or `proxy` does more than read.
bool is_plain_read(std::string_view path) {
  if (!path.starts_with("/api/") && !path.starts_with("/apis/")) return false;
  const auto steps = split(path.substr(1), '/');
  const auto is_odd = [](std::string_view step) {
    const std::string lower = lowercase(step);
    return step.empty() || step == "." || step == ".." || contains(lower, "%2f") || contains(lower, "%2e");
  };
  std::size_t resource = steps.front() == "api" ? 2 : 3;
  if (steps.size() <= resource || std::ranges::any_of(steps, is_odd)) return false;
  if (steps[resource] == "namespaces" && steps.size() > resource + 2) resource += 2;
  return steps.size() <= resource + 2 && steps[resource] != "watch";
}

cluster::Response not_found() { return status_reply(404, "NotFound", "not found"); }

}  // namespace

cluster::Response status_reply(int code, std::string_view reason, std::string_view message) {
  return {.status = code,
          .body = to_json(JsonObject{{"kind", "Status"},
                                     {"apiVersion", "v1"},
                                     {"status", "Failure"},
                                     {"code", code},
                                     {"reason", reason},
                                     {"message", message}})};
}

cluster::Response ClusterView::answer(std::string_view method, std::string_view path) const {
  if (method != "GET") return status_reply(405, "MethodNotAllowed", "a chart may only read the cluster");
  if (path == "/version") return {.status = 200, .body = to_json(version)};
  if (const auto document = capabilities.discovery_at(path))
    return {.status = 200, .body = to_json(*document)};
  if (api == nullptr || !is_plain_read(path)) return not_found();
  auto reply = api->send({.path = std::string{path}});
  const auto question = question_at(path, capabilities);
  if (question && (reply || cluster::is_absence(reply.error()))) {
    Answer found = answer_of(*question, reply ? parse_json(reply->body).value_or(Json()) : Json(),
                             brought ? brought(*question) : Objects{});
    const Json body = found.reply();
    if (secrets_read != nullptr && question->resource.kind == kinds::kSecret.kind)
      secrets_read->push_back(to_json(body));
    if (answers != nullptr) answers->insert_or_assign(std::string{path}, std::move(found));
    return body.is_null() ? not_found() : cluster::Response{.status = 200, .body = to_json(body)};
  }
  if (reply && secrets_read != nullptr && includes(split(path, '/'), "secrets"))
    secrets_read->push_back(reply->body);
  if (reply) return std::move(*reply);
  if (cluster::is_absence(reply.error())) return not_found();
  // Anything else must fail the render: a chart that finds no Secret makes up a new password.
  const cluster::Error& error = reply.error();
  return status_reply(error.fault == cluster::Fault::Forbidden ? 403 : 502, "",
                      error.local ? error.local->message : error.message);
}

Json version_document(std::string_view kube_version) {
  const std::string_view bare = kube_version.substr(kube_version.starts_with('v') ? 1 : 0);
  const auto numbers = split(bare, '.');
  return JsonObject{{"major", numbers.at(0)},
                    {"minor", numbers.at(1)},
                    {"gitVersion", format("v{}{}", bare, numbers.size() == 2 ? ".0" : "")}};
}

}  // namespace keelson::sources
