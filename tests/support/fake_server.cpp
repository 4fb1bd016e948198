#include "support/fake_server.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "base/text.hpp"
#include "manifest/kinds.hpp"
#include "support/fake_admission.hpp"
#include "support/fake_fields.hpp"
#include "support/fake_patch.hpp"

namespace keelson::test::fake {
namespace {

using cluster::Response;

// `deployments.apps "web"`
std::string server_name_for(const Call& call) {
  return format("{}{}{} \"{}\"", call.resource->plural, call.key.group.empty() ? "" : ".", call.key.group,
                call.key.name);
}

Response not_found(const Call& call) {
  return status_response(404, server_name_for(call) + " not found", "NotFound");
}

// `wanted` holds a uid, a resourceVersion, both or neither.
std::optional<Response> check_preconditions(const Call& call, const Json& wanted, const Json& live) {
  for (const std::string_view field : {"uid", "resourceVersion"}) {
    const std::string_view value = text_at(wanted, field);
    if (value.empty() || value == text_at(at(live, "metadata"), field)) continue;
    return status_response(409,
                           format("Operation cannot be fulfilled on {}: {}", server_name_for(call),
                                  field == "uid" ? "Precondition failed: UID in precondition differs"
                                                 : "the object has been modified"),
                           "Conflict");
  }
  return std::nullopt;
}

void carry_over(const Json& from, Json& to, std::string_view path) {
  erase_at(to, path);
  if (!at(from, path).is_null()) make_at(to, path) = at(from, path);
}

void note_stored_version(Json& crd) {
  std::vector<std::string> stored = strings_at(crd, "status.storedVersions");
  for (const Json& version : items_at(crd, "spec.versions")) {
    const std::string name = string_at(version, "name");
    if (bool_at(version, "storage") == true && !includes(stored, name)) stored.push_back(name);
  }
  make_at(crd, "status.storedVersions") = to_array(stored);
}

void orphan_dependents(Store& store, std::string_view uid) {
  for (const auto& [key, stored] : std::map(store.objects())) {
    const auto is_it = [&](const Json& owner) { return text_at(owner, "uid") == uid; };
    if (std::ranges::none_of(items_at(*stored, "metadata.ownerReferences"), is_it)) continue;
    Json object = *stored;
    JsonArray& owners = make_at(object, "metadata.ownerReferences").as_array();
    owners.erase(std::remove_if(owners.begin(), owners.end(), is_it), owners.end());
    store.put(std::move(object));
  }
}

}  // namespace

Response Server::answer(const Call& call) {
  if (call.verb == Verb::List) return list(call);
  if (!call.subresource.empty() && call.subresource != "status") return not_found(call);
  if (call.verb == Verb::Delete) return remove(call);
  if (call.verb != Verb::Get) return write(call);
  const Json& live = store_.get(call.key);
  return live.is_null() ? not_found(call) : Response{200, present_as_text(live, call)};
}

void Server::put_directly(Json object) {
  complete(object, store_.get(key_of(object)));
  store_.put(std::move(object));
}

void Server::expire_listings() {
  for (Listing& listing : listings_) listing.expired = true;
}

Response Server::list(const Call& call) {
  std::size_t index = listings_.size(), offset = 0;
  if (const std::string token = call.parameter("continue"); !token.empty()) {
    index = std::stoul(token);
    offset = std::stoul(token.substr(token.find('/') + 1));
  } else {
    listings_.push_back({store_.history().size(), store_.all_of(call.key.group_kind())});
    const Filter filter(call);
    std::erase_if(listings_.back().items, [&](const Stored& item) { return !filter.matches(*item); });
  }
  const Listing& listing = listings_.at(index);
  if (listing.expired) return status_response(410, "The provided continue parameter is too old", "Expired");

  const auto limit = static_cast<std::size_t>(parse_integer(call.parameter("limit")).value_or(0));
  const std::size_t size = listing.items.size(), end = limit == 0 ? size : std::min(size, offset + limit);
  JsonArray items;
  for (std::size_t i = offset; i < end; ++i) items.push_back(present(*listing.items[i], call));
  Json page = JsonObject{{"kind", call.key.kind + "List"}, {"items", std::move(items)}};
  make_at(page, "metadata.resourceVersion") = std::to_string(listing.version);
  if (end < size) {
    make_at(page, "metadata.continue") = format("{}/{}", index, end);
    make_at(page, "metadata.remainingItemCount") = size - end;
  }
  return {200, to_json(page)};
}

// What the call would make of the object.
Result<Json, Response> Server::propose(const Call& call, const Json& live) const {
  const Writer writer{.manager = call.parameter("fieldManager"),
                      .api_version = call.resource->api_version(),
                      .time = format_time(loop_.wall_time()),
                      .force = call.parameter("force") == "true"};
  std::optional<Json> proposed = call.body;
  if (call.verb == Verb::Patch) {
    proposed = call.body.is_array() ? json_patch(live, call.body) : merge_patch(live, call.body);
  }
  if (!proposed)
    return status_response(422, "the server rejected our request due to an error in our request");
  if (auto refusal = check_preconditions(call, at(*proposed, "metadata"), live)) return *refusal;

  if (call.subresource == "status") {
    Json object = live;
    carry_over(*proposed, object, "status");
    return object;
  }
  if (call.verb == Verb::Apply) {
    if (!at(call.body, "metadata.managedFields").is_null())
      return status_response(400, "metadata.managedFields must be nil");
    if (text_at(call.body, "apiVersion") != writer.api_version)
      return status_response(400, "Incorrect version specified in apply patch");
    return apply_fields(live, call.body, writer);
  }
  carry_over(live, *proposed, "status");
  return track_update(live, std::move(*proposed), writer);
}

// Sets the fields that belong to the server.
void Server::complete(Json& object, const Json& live) {
  for (const std::string_view path : {"metadata.uid", "metadata.resourceVersion",
                                      "metadata.creationTimestamp", "metadata.deletionTimestamp"}) {
    carry_over(live, object, path);
  }
  if (live.is_null()) {
    make_at(object, "metadata.uid") = format("uid-{}", ++serial_);
    make_at(object, "metadata.creationTimestamp") = format_time(loop_.wall_time());
  }
  if (at(object, "spec") != at(live, "spec") || live.is_null()) {
    make_at(object, "metadata.generation") = integer_at(live, "metadata.generation").value_or(0) + 1;
  } else {
    carry_over(live, object, "metadata.generation");
  }

  const ObjectKey key = key_of(object);
  if (const Resource* stored_as = store_.catalog().find(key.group_kind())) {
    make_at(object, "apiVersion") = stored_as->api_version();
  }
  if (key == kinds::kCrd) note_stored_version(object);
  if (key == kinds::kNamespace) {
    object = merge_patch(
        std::move(object),
        JsonObject{
            {"metadata", JsonObject{{"labels", JsonObject{{"kubernetes.io/metadata.name", key.name}}}}}});
    if (live.is_null()) make_at(object, "status.phase") = "Active";
  }
}

Response Server::write(const Call& call) {
  if (call.key.name.empty()) {
    Call named = call;
    named.key.name = format("{}{:05}", text_at(call.body, "metadata.generateName"), ++serial_);
    return write(named);
  }
  const Json& live = store_.get(call.key);
  const bool may_create = (call.verb == Verb::Create || call.verb == Verb::Apply) && call.subresource.empty();
  if (live.is_null() && !may_create) return not_found(call);
  if (!live.is_null() && call.verb == Verb::Create) {
    return status_response(409, server_name_for(call) + " already exists", "AlreadyExists");
  }

  auto object = propose(call, live);
  if (!object) return object.error();
  make_at(*object, "apiVersion") = call.resource->api_version();
  make_at(*object, "kind") = call.key.kind;
  make_at(*object, "metadata.name") = call.key.name;
  erase_at(*object, "metadata.namespace");
  if (!call.key.ns.empty()) make_at(*object, "metadata.namespace") = call.key.ns;
  complete(*object, live);
  if (auto refusal = admit(store_, live, *object)) return *refusal;

  return {live.is_null() ? 201 : 200,
          present_as_text(call.dry_run ? *object : store_.put(std::move(*object)), call)};
}

Response Server::remove(const Call& call) {
  const Json& live = store_.get(call.key);
  if (live.is_null()) return not_found(call);
  if (auto refusal = check_preconditions(call, at(call.body, "preconditions"), live)) return *refusal;
  if (auto refusal = call_webhooks(store_, live, "DELETE")) return *refusal;
  if (call.dry_run) return status_response(200, "");

  if (text_at(call.body, "propagationPolicy") == "Orphan") orphan_dependents(store_, uid_of(live));
  const Json left = store_.request_removal(call.key);
  return left.is_null() ? status_response(200, "") : Response{200, present_as_text(left, call)};
}

}  // namespace keelson::test::fake
