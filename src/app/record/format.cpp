#include "app/record/format.hpp"

#include <zstd.h>

#include <array>
#include <functional>
#include <memory>
#include <new>

#include "base/limits.hpp"
#include "base/text.hpp"

namespace keelson::app {
namespace {

constexpr const char* kMalformed = "cannot be read";
constexpr std::int64_t kMostParts = 1024;

// Fed line by line, so that a large bundle is never held as one text.
class Compressor {
 public:
  Compressor() {
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
  }

  void add_line(const Json& value) { feed(to_json(value) + "\n", ZSTD_e_continue); }

  std::string finish() {
    feed("", ZSTD_e_end);
    return std::move(bytes_);
  }

 private:
  void feed(std::string_view text, ZSTD_EndDirective directive) {
    ZSTD_inBuffer in{text.begin(), text.size(), 0};
    for (std::size_t pending = 1; in.pos < in.size || (directive == ZSTD_e_end && pending > 0);) {
      ZSTD_outBuffer out{buffer_.data(), buffer_.size(), 0};
      pending = ZSTD_compressStream2(context_.get(), &out, &in, directive);
      if (ZSTD_isError(pending) != 0) throw std::bad_alloc{};
      bytes_.append(buffer_, 0, out.pos);
    }
  }

  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
  std::string buffer_ = std::string(ZSTD_CStreamOutSize(), '\0'), bytes_;
};

// Line by line, so that neither a large bundle nor a small bomb is ever held as one text.
Result<void, std::string> each_line(std::string_view bytes, const std::function<bool(Json&)>& take) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context{ZSTD_createDCtx(), ZSTD_freeDCtx};
  const auto take_line = [&](std::string_view whole) {
    auto value = parse_json(whole);
    return value && take(*value);
  };
  std::string line, buffer(ZSTD_DStreamOutSize(), '\0');
  ZSTD_inBuffer in{bytes.begin(), bytes.size(), 0};
  for (std::size_t total = 0; total <= limits::kRecordBytes;) {
    ZSTD_outBuffer out{buffer.data(), buffer.size(), 0};
    const std::size_t pending = ZSTD_decompressStream(context.get(), &out, &in);
    if (ZSTD_isError(pending) != 0) return std::string{kMalformed};
    total += out.pos;
    std::string_view text{buffer.data(), out.pos};
    for (auto end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
      if (!take_line(line.append(text.substr(0, end)))) return std::string{kMalformed};
      line.clear();
      text.remove_prefix(end + 1);
    }
    if (line.append(text).size() > limits::kRecordLine) {
      return format("has an entry that is larger than the limit of {} MiB", limits::kRecordLine >> 20);
    }
    if (pending == 0 && in.pos == in.size && (line.empty() || take_line(line))) return {};
    if (pending == 0 || (in.pos == in.size && out.pos < out.size)) return std::string{kMalformed};
  }
  return format("unpacks to more than the limit of {} MiB", limits::kRecordBytes >> 20);
}

Json blob_to_json(const Blob& blob) { return JsonObject{{"digest", blob.digest}, {"parts", blob.parts}}; }

std::optional<Blob> blob_from_json(const Json& value) {
  const auto parts = integer_at(value, "parts").value_or(0);
  if (parts < 1 || parts > kMostParts || text_at(value, "digest").empty()) return std::nullopt;
  return Blob{string_at(value, "digest"), static_cast<std::size_t>(parts)};
}

// In the order of their enums.
constexpr std::array<std::string_view, 3> kOrigins{"created", "adopted", "found"};
constexpr std::array<std::string_view, 3> kSourceStates{"installing", "upgrading", "deployed"};

// A missing word stands for the first.
template <class Enum>
std::optional<Enum> enum_named(std::span<const std::string_view> words, std::string_view word) {
  const auto found = word.empty() ? words.begin() : std::ranges::find(words, word);
  return found == words.end() ? std::nullopt : std::optional{static_cast<Enum>(found - words.begin())};
}

Json revision_to_json(const Revision& revision) {
  JsonArray sources;
  for (const SourceInfo& source : revision.sources) sources.push_back(source_to_json(source));
  return JsonObject{{"number", revision.number},
                    {"state", to_string(revision.state)},
                    {"time", revision.time},
                    {"description", revision.description},
                    {"content", revision.content},
                    {"objects", revision.objects},
                    {"ignoreFields", to_array(revision.settings.ignore_fields)},
                    {"waitFor", to_array(revision.settings.wait_for)},
                    {"expectCrds", to_array(revision.settings.expect_crds)},
                    {"manifests", blob_to_json(revision.manifests)},
                    {"sources", std::move(sources)},
                    {"environment", revision.environment}};
}

std::optional<Revision> revision_from_json(const Json& value) {
  const auto number = integer_at(value, "number").value_or(0);
  const auto manifests = blob_from_json(at(value, "manifests"));
  if (number < 1 || number >= INT32_MAX || !manifests) return std::nullopt;
  std::vector<SourceInfo> sources;
  for (const Json& item : items_at(value, "sources")) {
    auto source = source_from_json(item);
    if (!source) return std::nullopt;
    sources.push_back(std::move(*source));
  }
  for (const auto state : {RevisionState::Pending, RevisionState::Deployed, RevisionState::Failed}) {
    if (text_at(value, "state") != to_string(state)) continue;
    return Revision{
        static_cast<int>(number),
        state,
        string_at(value, "time"),
        string_at(value, "description"),
        string_at(value, "content"),
        static_cast<std::size_t>(integer_at(value, "objects").value_or(0)),
        {strings_at(value, "ignoreFields"), strings_at(value, "waitFor"), strings_at(value, "expectCrds")},
        *manifests,
        std::move(sources),
        string_at(value, "environment")};
  }
  return std::nullopt;
}

}  // namespace

Json source_to_json(const SourceInfo& source) {
  JsonObject value{{"name", source.name},
                   {"location", source.location},
                   {"revision", source.revision},
                   {"state", kSourceStates.at(static_cast<std::size_t>(source.state))},
                   {"content", source.content},
                   {"inputDigest", source.input_digest},
                   {"needs", to_array(source.needs)},
                   {"ignoreFields", to_array(source.ignore_fields)},
                   {"waitFor", to_array(source.wait_for)},
                   {"replace", to_array(source.replace)}};
  if (const auto& chart = source.chart) {
    value["chart"] = JsonObject{{"name", chart->name},
                                {"version", chart->version},
                                {"appVersion", chart->app_version},
                                {"release", chart->release},
                                {"namespace", chart->ns}};
  }
  return value;
}

std::optional<SourceInfo> source_from_json(const Json& value) {
  const auto state = enum_named<SourceState>(kSourceStates, text_at(value, "state"));
  const auto revision = integer_at(value, "revision").value_or(0);
  if (!state || revision < 0 || revision >= INT32_MAX) return std::nullopt;
  SourceInfo source{.name = string_at(value, "name"),
                    .location = string_at(value, "location"),
                    .input_digest = string_at(value, "inputDigest"),
                    .content = string_at(value, "content"),
                    .revision = static_cast<int>(revision),
                    .state = *state,
                    .needs = strings_at(value, "needs"),
                    .ignore_fields = strings_at(value, "ignoreFields"),
                    .wait_for = strings_at(value, "waitFor"),
                    .replace = strings_at(value, "replace")};
  if (const Json& chart = at(value, "chart"); chart.is_object()) {
    source.chart = {string_at(chart, "name"), string_at(chart, "version"), string_at(chart, "appVersion"),
                    string_at(chart, "release"), string_at(chart, "namespace")};
  }
  return source;
}

std::string encode_index(const Index& index) {
  JsonArray revisions;
  for (const Revision& revision : index.revisions) revisions.push_back(revision_to_json(revision));
  JsonObject value{{"revisions", std::move(revisions)}, {"deleting", index.deleting}};
  if (index.inventory) value["inventory"] = blob_to_json(*index.inventory);
  return to_json(value);
}

std::optional<Index> decode_index(std::string_view bytes) {
  const Json value = parse_json(bytes).value_or(nullptr);
  if (!at(value, "revisions").is_array()) return std::nullopt;
  Index index{.deleting = bool_at(value, "deleting") == true,
              .inventory = blob_from_json(at(value, "inventory"))};
  for (const Json& item : items_at(value, "revisions")) {
    auto revision = revision_from_json(item);
    if (!revision) return std::nullopt;
    index.revisions.push_back(std::move(*revision));
  }
  return index;
}

std::string encode_inventory(const Record& record) {
  Compressor compressor;
  for (const auto& [key, entry] : record.inventory) {
    JsonObject line{{"group", key.group}, {"kind", key.kind},   {"namespace", key.ns},
                    {"name", key.name},   {"hash", entry.hash}, {"fingerprint", entry.fingerprint},
                    {"uid", entry.uid}};
    if (entry.origin != ownership::Origin::Created)
      line["origin"] = kOrigins.at(static_cast<std::size_t>(entry.origin));
    if (!entry.component.empty()) line["component"] = entry.component;
    if (entry.completed) line["completed"] = true;
    if (record.retired.contains(key)) line["retired"] = true;
    compressor.add_line(std::move(line));
  }
  return compressor.finish();
}

Result<void, std::string> decode_inventory(std::string_view bytes, Record& into) {
  return each_line(bytes, [&](const Json& line) {
    const ObjectKey key{string_at(line, "group"), string_at(line, "kind"), string_at(line, "namespace"),
                        string_at(line, "name")};
    const auto origin = enum_named<ownership::Origin>(kOrigins, text_at(line, "origin"));
    if (!origin) return false;
    into.inventory[key] = {string_at(line, "hash"),
                           string_at(line, "fingerprint"),
                           string_at(line, "uid"),
                           bool_at(line, "completed") == true,
                           *origin,
                           string_at(line, "component")};
    if (bool_at(line, "retired") == true) into.retired.insert(key);
    return !key.kind.empty() && !key.name.empty();
  });
}

// Two lines an object, so that a body is neither copied nor nested deeper than it was read.
std::string encode_manifests(const Objects& objects, const std::vector<SourceInfo>& sources) {
  Compressor compressor;
  for (const Object& object : objects) {
    JsonObject origin{
        {"file", object.where.file}, {"line", object.where.line}, {"source", object.source.index}};
    if (object.is_from_crds_folder) origin["crdsFolder"] = true;
    compressor.add_line(std::move(origin));
    compressor.add_line(object.body);
  }
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const SourceDetails& details = sources[i].details;
    if (details == SourceDetails{}) continue;
    compressor.add_line(JsonObject{{"detailsOf", i},
                                   {"notes", details.notes},
                                   {"decrypted", to_array(details.decrypted)},
                                   {"defaults", details.defaults},
                                   {"tests", details.tests},
                                   {"rendering", details.rendering}});
    compressor.add_line(details.values);
  }
  return compressor.finish();
}

Result<Objects, std::string> decode_manifests(std::string_view bytes, std::span<SourceInfo> sources) {
  Objects objects;
  std::optional<Json> origin;
  const auto whole = each_line(bytes, [&](Json& line) {
    if (!origin) {
      origin = std::move(line);
      return true;
    }
    if (const auto source = integer_at(*origin, "detailsOf")) {
      if (*source >= 0 && *source < std::ssize(sources))
        sources[static_cast<std::size_t>(*source)].details = {
            std::move(line),         string_at(*origin, "notes"), strings_at(*origin, "decrypted"),
            at(*origin, "defaults"), items_at(*origin, "tests"),  at(*origin, "rendering")};
      origin.reset();
      return true;
    }
    const Location where{string_at(*origin, "file"),
                         static_cast<int>(integer_at(*origin, "line").value_or(0))};
    Object& object = objects.emplace_back(make_object(std::move(line), where));
    object.source.index = static_cast<std::size_t>(integer_at(*origin, "source").value_or(0));
    object.is_from_crds_folder = bool_at(*origin, "crdsFolder") == true;
    origin.reset();
    return !object.key.kind.empty();
  });
  if (!whole) return whole.error();
  if (origin) return std::string{kMalformed};
  return objects;
}

}  // namespace keelson::app
