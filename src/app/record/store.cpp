#include "app/record/store.hpp"

#include "base/encoding.hpp"
#include "base/tasks.hpp"
#include "base/text.hpp"
#include "cluster/resources.hpp"
#include "engine/gate/executor.hpp"

namespace keelson::app {
namespace {

// A Secret holds 1 MiB.
constexpr std::size_t kPartBytes = std::size_t{900} * 1024;
constexpr std::size_t kPartsAtOnce = 4;

// Heads are told from parts by type, which a field selector can ask for.
constexpr std::string_view kPartType = "keelson.dev/record-part";

std::string part_name(const ownership::AppId& app, const Blob& blob, std::size_t part) {
  return format("{}.{}.{}", app.record_name(), blob.digest, part);
}

// All that deleting a part is conditional on.
Json metadata_of(const Json& secret) {
  if (secret.is_null()) return nullptr;
  return JsonObject{{"metadata", JsonObject{{"uid", uid_of(secret)},
                                            {"resourceVersion", at(secret, "metadata.resourceVersion")}}}};
}

std::string data_of(const Json& secret, std::string_view key) {
  return base64_decode(text_at(member(at(secret, "data"), key))).value_or("");
}

Diagnostic damaged(const ownership::AppId& app, std::string_view what) {
  return {.code = "damaged-record",
          .message = format("the record of app {} is damaged: {}", to_string(app), what),
          .help =
              "pass --rebuild-record to `apply`, `delete` or `forget`, which then find its objects by their "
              "label"};
}

// A webhook's refusal may quote the record, which holds the app's Secrets.
cluster::Error without_data(cluster::Error error) {
  constexpr std::string_view kBase64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=";
  constexpr std::size_t kLongestWord = 48;
  std::string& text = error.message;
  for (std::size_t start = 0; start < text.size(); ++start) {
    const std::size_t length = std::min(text.find_first_not_of(kBase64, start), text.size()) - start;
    if (length > kLongestWord) text.replace(start, length, "***");
  }
  return error;
}

}  // namespace

Diagnostic explain_record_error(const cluster::Error& error, std::string_view doing, std::string_view ns) {
  Diagnostic failed = explain(error, doing);
  if (error.fault != cluster::Fault::Forbidden) return failed;
  failed.help = ns.empty() ? "records are Secrets: get the right to list those, or name one namespace with -n"
                           : format(
                                 "records are Secrets in namespace {}: check -n, or get the right or quota "
                                 "that the server names",
                                 ns);
  return failed;
}

Result<Index> read_index(const Json& head, const ownership::AppId& app) {
  if (text_at(head, "type") != kRecordType) {
    return Diagnostic{.code = "record-name-taken",
                      .message = format("Secret {}/{} is not an app's record", app.ns, app.record_name()),
                      .help = "choose another --name"};
  }
  const auto version = parse_integer(trim(data_of(head, "format")));
  if (version > kRecordFormat) {
    return Diagnostic{
        .code = "newer-record",
        .message = format("the record of app {} has format {}, from a newer keelson; this one reads {}",
                          to_string(app), *version, kRecordFormat),
        .help = "upgrade keelson"};
  }
  auto index = decode_index(data_of(head, "index"));
  if (version < 1 || !index) return damaged(app, format("Secret {} cannot be read", app.record_name()));
  return std::move(*index);
}

cluster::Target Store::secret(std::string name) const {
  return {cluster::resources::kSecrets, app_.ns, std::move(name)};
}

Json Store::new_secret(const std::string& name, std::string_view type) const {
  Json body = JsonObject{{"apiVersion", "v1"}, {"kind", "Secret"}, {"type", type}};
  make_at(body, "metadata") = JsonObject{
      {"name", name}, {"namespace", app_.ns}, {"labels", JsonObject{{ownership::kRecordLabel, app_.name}}}};
  return body;
}

// Repeats a request that a webhook keeps out. The reply may still be an error that the caller expects.
template <class Request>
auto Store::persist(const Request& request, std::string_view doing) -> Result<decltype(request())> {
  for (;;) {
    auto reply = request();
    if (reply || cluster::is_absence(reply.error()) || reply.error().fault == cluster::Fault::Stale ||
        reply.error().fault == cluster::Fault::AlreadyExists) {
      return Result<decltype(request())>{tl::in_place, std::move(reply)};
    }
    if (reply.error().fault != cluster::Fault::WebhookDown || !on_webhook_down_) {
      return explain_record_error(without_data(reply.error()),
                                  format("{} the record of app {}", doing, to_string(app_)), app_.ns);
    }
    if (auto cleared = on_webhook_down_(reply.error()); !cleared) return cleared.error();
  }
}

Result<std::optional<Record>> Store::load(bool salvage) {
  const auto head = api_.find(secret(app_.record_name()));
  if (!head) return explain_record_error(head.error(), "read the record of app " + to_string(app_), app_.ns);
  head_ = metadata_of(*head);
  if (head->is_null()) return std::optional<Record>{};
  Record record;
  const auto fail_unless_salvaging = [&](Diagnostic error) -> Result<std::optional<Record>> {
    if (!salvage || error.code != "damaged-record") return error;
    return std::optional{Record{.revisions = std::move(record.revisions)}};
  };
  auto index = read_index(*head, app_);
  if (!index) return fail_unless_salvaging(index.error());
  record.revisions = std::move(index->revisions);
  record.deleting = index->deleting;
  inventory_ = index->inventory;
  if (inventory_) add_parts(*inventory_, known_);
  for (const Revision& revision : record.revisions) add_parts(revision.manifests, known_);
  const Result<std::string> inventory =
      index->inventory ? get(*index->inventory) : data_of(*head, "inventory");
  const auto decoded = decode_inventory(inventory ? *inventory : "", record);
  if (decoded) return std::optional{std::move(record)};
  // Another run may have replaced the head, and tidied its parts away, while we were reading.
  const Json now = api_.find(secret(app_.record_name()), cluster::Detail::Metadata).value_or(*head);
  if (at(now, "metadata.resourceVersion") != at(head_, "metadata.resourceVersion")) return load(salvage);
  return fail_unless_salvaging(inventory ? damaged(app_, "its list of objects " + decoded.error())
                                         : inventory.error());
}

Result<std::string> Store::get(const Blob& blob) {
  std::vector<Result<std::string>> parts(blob.parts);
  const auto fetch = [&](std::size_t i) {
    const std::string name = part_name(app_, blob, i);
    const auto part = api_.find(secret(name));
    if (!part) {
      parts[i] = explain_record_error(part.error(), "read Secret " + name, app_.ns);
    } else if (part->is_null()) {
      parts[i] = damaged(app_, format("Secret {} is missing", name));
    } else {
      parts[i] = data_of(*part, "part");
    }
  };
  for_each_index(api_.loop(), parts.size(), fetch, kPartsAtOnce);
  std::string bytes;
  for (const auto& part : parts) {
    if (!part) return part.error();
    bytes += *part;
  }
  if (short_digest(bytes) == blob.digest) return bytes;
  return damaged(app_,
                 format("the Secrets {}.{}.* do not match their digest", app_.record_name(), blob.digest));
}

Result<Objects> Store::manifests(const Revision& revision) {
  auto input = input_of(revision);
  if (!input) return input.error();
  return std::move(input->objects);
}

Result<Input> Store::input_of(const Revision& revision) {
  Provenance provenance{revision.sources, revision.environment};
  auto bytes = get(revision.manifests);
  auto objects = bytes ? decode_manifests(*bytes, provenance.sources) : std::string{};
  if (objects) return Input{std::move(*objects), std::move(provenance)};
  Diagnostic error =
      bytes ? damaged(app_, format("revision {} {}", revision.number, objects.error())) : bytes.error();
  if (error.code == "damaged-record") error.help = "apply the app's manifests with --rebuild-record";
  return error;
}

Result<Blob> Store::put(const std::string& bytes) {
  const Blob blob{short_digest(bytes), (bytes.size() + kPartBytes - 1) / kPartBytes};
  add_parts(blob, known_);
  Result<Blob> result = blob;
  const auto write = [&](std::size_t i) {
    const auto target = secret(part_name(app_, blob, i));
    Json part = new_secret(target.name, kPartType);
    make_at(part, "data.part") = base64_encode(std::string_view{bytes}.substr(i * kPartBytes, kPartBytes));
    const cluster::WriteOptions options{.detail = cluster::Detail::Metadata};
    const auto create_or_mend = [&] {
      auto created = api_.create(target.resource, part, options);
      return failed_with(created, cluster::Fault::AlreadyExists) ? api_.update(target.resource, part, options)
                                                                 : created;
    };
    const auto written = persist(create_or_mend, "write");
    if (!written) result = written.error();
    if (written && !*written) result = explain(written->error(), "write Secret " + target.name);
  };
  for_each_index(api_.loop(), blob.parts, write, kPartsAtOnce);
  return result;
}

Result<Saved> Store::save(const Record& record) {
  Json head = new_secret(app_.record_name(), kRecordType);
  const std::string inventory = encode_inventory(record);
  Index index{record.revisions, record.deleting};
  if (inventory.size() <= kPartBytes / 2) {
    make_at(head, "data.inventory") = base64_encode(inventory);
  } else {
    const auto blob = put(inventory);
    if (!blob) return blob.error();
    index.inventory = *blob;
  }
  make_at(head, "data.format") = base64_encode(std::to_string(kRecordFormat));
  make_at(head, "data.index") = base64_encode(encode_index(index));
  // Every save differs from the last, so that its version tells other runs of it.
  make_at(head, "data.nonce") = base64_encode(std::to_string(api_.loop().random()()));
  if (!head_.is_null()) make_at(head, "metadata.resourceVersion") = at(head_, "metadata.resourceVersion");
  const cluster::WriteOptions options{.detail = cluster::Detail::Metadata};
  const auto write = [&] {
    return head_.is_null() ? api_.create(cluster::resources::kSecrets, head, options)
                           : api_.update(cluster::resources::kSecrets, head, options);
  };
  const auto written = persist(write, "write");
  if (!written) return written.error();
  // Our own write may have landed without its reply.
  const Json stored = *written ? (*written)->object : api_.find(secret(app_.record_name())).value_or(nullptr);
  if (!*written && at(stored, "data.nonce") != at(head, "data.nonce")) return Saved::Superseded;
  head_ = metadata_of(stored);
  inventory_ = index.inventory;
  return Saved::Yes;
}

void Store::add_parts(const Blob& blob, Parts& parts) const {
  for (std::size_t i = 0; i < blob.parts; ++i) parts.try_emplace(part_name(app_, blob, i));
}

// None if Secrets cannot be listed.
std::optional<Store::Parts> Store::list_parts() {
  auto listed =
      api_.list({cluster::resources::kSecrets, app_.ns, format("{}={}", ownership::kRecordLabel, app_.name),
                 "", cluster::Detail::Metadata});
  if (!listed) return std::nullopt;
  Parts parts;
  for (const Json& item : listed->items) {
    const std::string name = string_at(item, "metadata.name");
    if (name.starts_with(app_.record_name() + ".")) parts.emplace(name, metadata_of(item));
  }
  return parts;
}

Result<> Store::remove(const Parts& parts) {
  const std::vector<std::pair<std::string, Json>> each(parts.begin(), parts.end());
  Result<> result;
  for_each_index(api_.loop(), each.size(), [&](std::size_t i) {
    const auto removed = persist(
        [&] { return engine::delete_record_object(api_, secret(each[i].first), each[i].second); }, "delete");
    if (!removed) result = removed.error();
    if (removed) known_.erase(each[i].first);
  });
  return result;
}

Result<Saved> Store::save_and_tidy(const Record& record) {
  Result<Saved> saved;
  std::optional<Parts> listed;
  all_of(api_.loop(), {[&] { saved = save(record); }, [&] { listed = list_parts(); }});
  if (saved != Saved::Yes) return saved;
  Parts named, unnamed = listed.value_or(known_);
  for (const Revision& revision : record.revisions) add_parts(revision.manifests, named);
  if (inventory_) add_parts(*inventory_, named);
  std::erase_if(unnamed, [&](const auto& part) { return named.contains(part.first); });
  std::ignore = remove(unnamed);  // The next run tries again.
  return saved;
}

Result<> Store::erase() {
  const std::optional<Parts> listed = list_parts();
  Parts last = listed.value_or(Parts{});
  if (!listed) {
    // Only the head can tell the next run of these. It needs its inventory for that, and no revision's
    // manifests.
    if (inventory_) add_parts(*inventory_, last);
    Parts first = known_;
    std::erase_if(first, [&](const auto& part) { return last.contains(part.first); });
    if (auto removed = remove(first); !removed) return removed;
  }
  if (!head_.is_null()) {
    if (auto removed = remove({{app_.record_name(), head_}}); !removed) return removed;
  }
  head_ = nullptr;
  return remove(last);
}

}  // namespace keelson::app
