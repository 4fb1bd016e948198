#include "sandbox/reviews.hpp"

#include "base/encoding.hpp"

namespace keelson::sandbox {
namespace {

// Only the version changes: what else a real converter would do is not known.
JsonObject converted(const Json& request) {
  JsonArray objects = items_at(request, "objects");
  for (Json& object : objects) make_at(object, "apiVersion") = at(request, "desiredAPIVersion");
  return {{"result", JsonObject{{"status", "Success"}}}, {"convertedObjects", std::move(objects)}};
}

std::string label_patch(const Json& object, const BackendScript& script) {
  JsonObject labels = members_at(object, "metadata.labels");
  labels[script.label_key] = script.label_value;
  JsonArray patch;
  patch.push_back(JsonObject{{"op", "add"}, {"path", "/metadata/labels"}, {"value", std::move(labels)}});
  return base64_encode(to_json(patch));
}

JsonObject admitted(const Json& request, const BackendScript& script, bool may_mutate) {
  if (script.denial) {
    return {{"allowed", false}, {"status", JsonObject{{"code", 403}, {"message", *script.denial}}}};
  }
  JsonObject response{{"allowed", true}};
  const Json& object = at(request, "object");
  const bool lacks_label =
      member(at(object, "metadata.labels"), script.label_key) != Json(script.label_value);
  if (may_mutate && !script.label_key.empty() && at(object, "metadata").is_object() && lacks_label) {
    response["patchType"] = "JSONPatch";
    response["patch"] = label_patch(object, script);
  }
  return response;
}

}  // namespace

Json answer_review(const Json& review, const BackendScript& script, bool may_mutate) {
  const Json& request = at(review, "request");
  JsonObject response = text_at(review, "kind") == "ConversionReview" ? converted(request)
                                                                      : admitted(request, script, may_mutate);
  response["uid"] = at(request, "uid");
  return JsonObject{{"apiVersion", at(review, "apiVersion")},
                    {"kind", at(review, "kind")},
                    {"response", std::move(response)}};
}

}  // namespace keelson::sandbox
