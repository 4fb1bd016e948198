#include "operator/hooks/object_writer.hpp"

#include "base/tasks.hpp"
#include "base/text.hpp"
#include "cluster/resources.hpp"
#include "operator/jq/report.hpp"

namespace keelson::modules {
namespace {

// No app's manager, so what a hook makes belongs to no app.
constexpr std::string_view kHooksManager = "keelson-hook";

constexpr Duration kLongestDeletion = 20s;
constexpr Duration kLongestEstablishment = 10s;
constexpr int kMostConflicts = 10;

class ObjectWriter {
  using Type = ObjectOperation::Type;

 public:
  ObjectWriter(const Context& context, const ObjectOperation& operation, const Resource& resource)
      : api_(context.api),
        jq_(context.jq),
        operation_(operation),
        target_{resource, resource.namespaced ? operation.ns : "", operation.name},
        key_{resource.group, resource.kind, target_.ns, target_.name},
        options_{.manager = std::string{kHooksManager}, .subresource = operation.subresource} {}

  Result<> write() {
    if (target_.resource.namespaced && target_.ns.empty()) return refuse("needs a namespace");
    switch (operation_.type) {
      case Type::Create:
      case Type::CreateIfNotExists:
      case Type::CreateOrUpdate: return create();
      case Type::Delete: return remove("Foreground");
      case Type::DeleteInBackground: return remove("Background");
      case Type::DeleteNonCascading: return remove("Orphan");
      case Type::MergePatch: return patch(cluster::Patch::Merge);
      case Type::JsonPatch: return patch(cluster::Patch::JsonPatch);
      case Type::JqPatch: return update([this](const Json& live) { return filter(live); });
    }
    return {};
  }

 private:
  Result<> create() {
    Json object = operation_.body;
    cluster::stamp_type(object, target_.resource);
    const auto created = api_.create(target_.resource, object, options_);
    if (failed_with(created, cluster::Fault::AlreadyExists) && operation_.type != Type::Create) {
      if (operation_.type == Type::CreateIfNotExists) return {};
      return update([&](const Json& live) -> Result<Json> {
        make_at(object, "metadata.resourceVersion") = at(live, "metadata.resourceVersion");
        return object;
      });
    }
    return created ? Result<>{} : failure(created.error(), "create");
  }

  Result<> patch(cluster::Patch type) {
    const auto patched = api_.patch(target_, type, operation_.body, options_);
    return patched ? Result<>{} : failure_unless_ignored(patched.error(), "patch");
  }

  Result<> update(const std::function<Result<Json>(const Json& live)>& change) {
    Backoff backoff{api_.loop(), 10ms, 1s};
    for (int conflicts = 0;; ++conflicts, backoff.pause()) {
      const auto live = api_.get(target_);
      if (!live) return failure_unless_ignored(live.error(), "read");
      const auto changed = change(*live);
      if (!changed) return changed.error();
      if (*changed == *live) return {};
      const auto updated = api_.update(target_.resource, *changed, options_);
      if (updated) return {};
      if (updated.error().fault != cluster::Fault::Stale || conflicts == kMostConflicts) {
        return failure_unless_ignored(updated.error(), "update");
      }
    }
  }

  Result<Json> filter(const Json& live) {
    const auto text = jq_.run(string_at(operation_.body), to_canonical_json(live));
    if (!text) return explain(text.error(), "jqFilter", key_);
    Json filtered = parse_json(*text).value_or(nullptr);
    if (key_of(filtered) != key_of(live))
      return refuse("must come out of jqFilter whole, with its kind and name");
    restore_integers(filtered, live);
    return filtered;
  }

  Result<> remove(const std::string& propagation) {
    auto left = api_.remove(target_, {.propagation = propagation});
    if (!left) return failure(left.error(), "delete");
    if (left->is_null() || operation_.type != Type::Delete) return {};
    const std::string uid{uid_of(*left)};
    const bool in_time = within(api_.loop(), kLongestDeletion, [&] {
      for (Backoff backoff{api_.loop(), 50ms, 1s}; left && uid_of(*left) == uid;) {
        backoff.pause();
        left = api_.find(target_, cluster::Detail::Metadata);
      }
    });
    if (!in_time)
      return refuse(format("is still there {} after its deletion", format_duration(kLongestDeletion)));
    return left ? Result<>{} : failure(left.error(), "read");
  }

  Diagnostic refuse(std::string_view why) const {
    return {.code = "hook-failed", .message = format("{} {}", to_string(key_), why)};
  }

  Result<> failure(cluster::Error error, std::string_view verb) const {
    const bool quotes_nothing = is_absence(error) || error.fault == cluster::Fault::AlreadyExists ||
                                error.fault == cluster::Fault::Forbidden ||
                                error.fault == cluster::Fault::Stale;
    if (key_ == kinds::kSecret && !quotes_nothing) {
      error.message =
          format("status {}; the server's message is left out, as it may quote the Secret", error.status);
    }
    return cluster::explain(error, format("{} {}", verb, to_string(key_)));
  }

  Result<> failure_unless_ignored(const cluster::Error& error, std::string_view verb) const {
    return operation_.ignores_missing_object && is_absence(error) ? Result<>{} : failure(error, verb);
  }

  cluster::Api& api_;
  Jq& jq_;
  const ObjectOperation& operation_;
  cluster::Target target_;
  ObjectKey key_;
  cluster::WriteOptions options_;
};

Result<Resource> await_kind(Loop& loop, KindFinder& kinds, const ObjectOperation& operation,
                            Instant deadline) {
  for (Backoff backoff{loop, 50ms, 1s};; backoff.pause()) {
    auto resource = kinds.find(operation.api_version, operation.kind);
    if (resource || loop.now() >= deadline) return resource;
  }
}

}  // namespace

Done write_objects(const Context& context, KindFinder& kinds, const std::vector<ObjectOperation>& operations,
                   const std::string& hook) {
  for (const ObjectOperation& operation : operations) {
    if (operation.type != ObjectOperation::Type::JqPatch) continue;
    if (const auto checked = context.jq.check(string_at(operation.body)); !checked) {
      return Diagnostics{
          explain({operation.line, "jqFilter " + checked.error().what}, kObjectsVariable, hook)};
    }
  }
  Diagnostics errors;
  // A CRD's kind is served only a moment after it is written, and a second run could not `Create` it again.
  Instant established_by = context.loop().now();
  for (const ObjectOperation& operation : operations) {
    const auto resource = await_kind(context.loop(), kinds, operation, established_by);
    Result<> written = resource ? ObjectWriter{context, operation, *resource}.write() : resource.error();
    if (written && resource->group_kind() == cluster::resources::kCrds.group_kind())
      established_by = context.loop().now() + kLongestEstablishment;
    if (written) continue;
    written.error().message.insert(
        0, format("line {} of what {} wrote to ${}: ", operation.line, hook, kObjectsVariable));
    errors.push_back(std::move(written.error()));
  }
  return as_done(std::move(errors));
}

}  // namespace keelson::modules
