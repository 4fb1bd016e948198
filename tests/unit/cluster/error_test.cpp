#include "cluster/error.hpp"

#include "unit/cluster/fixture.hpp"

namespace keelson::cluster {
namespace {

JsonArray cause(std::string_view reason) {
  JsonArray causes;
  causes.emplace_back(JsonObject{{"reason", reason}});
  return causes;
}

TEST(Classify, KnowsEachAnswerOfTheServer) {
  const std::vector<std::pair<Response, Fault>> cases{
      {status_response(401, "Unauthorized"), Fault::Unauthorized},
      {status_response(403, "secrets is forbidden: User \"dev\" cannot list"), Fault::Forbidden},
      {status_response(403, "it is being terminated", "Forbidden", cause("NamespaceTerminating")),
       Fault::Terminating},
      {status_response(405, "create not allowed while custom resource definition is terminating"),
       Fault::Terminating},
      {status_response(404, "namespaces \"shop\" not found"), Fault::NamespaceMissing},
      {status_response(404, "configmaps \"a\" not found"), Fault::NotFound},
      {{404, "404 page not found\n"}, Fault::NotFound},
      {status_response(409, "configmaps \"a\" already exists", "AlreadyExists"), Fault::AlreadyExists},
      {status_response(409, "the object has been modified", "Conflict"), Fault::Stale},
      {status_response(409, "Apply failed", "Conflict", cause("FieldManagerConflict")), Fault::FieldConflict},
      {status_response(410, "too old resource version"), Fault::Expired},
      {status_response(413, "Request entity too large"), Fault::TooLarge},
      {status_response(422, "spec.selector: Invalid value: field is immutable"), Fault::Immutable},
      {status_response(422, "roleRef: Invalid value: cannot change roleRef"), Fault::Immutable},
      {status_response(422, "spec.replicas: Invalid value: -1"), Fault::Invalid},
      {{429, "Too many requests, please try again later.\n"}, Fault::Throttled},
      {status_response(500, "etcdserver: leader changed"), Fault::ServerBusy},
      {{502, "<html>Bad Gateway</html>"}, Fault::ServerBusy},
      {{503, "service unavailable\n"}, Fault::ApiDown},
      {{504, ""}, Fault::ServerBusy},
  };
  for (const auto& [response, fault] : cases) EXPECT_EQ(classify(response).fault, fault) << response.body;
}

TEST(Classify, GoesByTheWordsWhereTheStatusMisleads) {
  const std::vector<std::pair<std::string, Fault>> cases{
      {"Internal error occurred: failed calling webhook \"a.example.com\": EOF", Fault::WebhookDown},
      {"conversion webhook for example.com/v1, Kind=Widget failed: connection refused", Fault::WebhookDown},
      {"admission webhook \"a.example.com\" denied the request: failed calling webhook", Fault::Denied},
      {"failed to create typed patch object: .spec.x: field not declared in schema", Fault::SchemaMismatch},
      {"etcdserver: request is too large", Fault::TooLarge},
  };
  for (const auto& [words, fault] : cases)
    EXPECT_EQ(classify(status_response(500, words)).fault, fault) << words;
}

TEST(Classify, TellsAFullQuotaAndATakenPortFromAWebhooksWords) {
  const auto cause_of = [](int code, const std::string& words) {
    return classify(Response{code, words}).cause;
  };
  EXPECT_EQ(cause_of(403, "exceeded quota: allowance"), Cause::QuotaExceeded);
  EXPECT_EQ(cause_of(422, "provided port is already allocated"), Cause::AlreadyAllocated);
  EXPECT_EQ(cause_of(403, "denied the request: exceeded quota, already allocated"), Cause::Unspecified);
}

TEST(Classify, KeepsAProxysPageShort) {
  EXPECT_EQ(classify(Response{502, std::string(100'000, 'x')}).message.size(), 500);
  EXPECT_EQ(classify(Response{502, " \n"}).message, "HTTP status 502");
}

TEST(Explain, PassesOnWhatTheClientSaidOfAFailedConnection) {
  const Diagnostic why{.code = "tls", .message = "the certificate has expired"};
  const Error error = classify(NoResponse{.why = why});
  EXPECT_EQ(error.fault, Fault::Unusable);
  EXPECT_EQ(explain(error, "list Pods"), why);
}

TEST(Explain, SaysWhatWasTriedAndWhatTheServerAnswered) {
  EXPECT_EQ(explain(classify(status_response(403, "pods is forbidden")), "list Pods").message,
            "cannot list Pods: pods is forbidden");
}

}  // namespace
}  // namespace keelson::cluster
