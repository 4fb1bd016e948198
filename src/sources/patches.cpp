#include "sources/patches.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <optional>
#include <utility>

#include "base/text.hpp"
#include "manifest/kinds.hpp"
#include "manifest/shape.hpp"
#include "manifest/yaml/parser.hpp"
#include "sources/charts/value_mask.hpp"
#include "sources/files.hpp"
#include "sources/kustomize.hpp"
#include "sources/renderer.hpp"

namespace keelson::sources {
namespace {

// kustomize says neither which object became which, nor whether a target matched. So each object carries its
// index, and each patch follows one that marks the objects of its target. These are fields at the top, since
// patches often replace all the annotations.
constexpr std::string_view kIndexField = "keelsonIndex";
std::string mark_of(std::size_t patch) { return format("keelsonPatch{}", patch); }

using Bodies = std::map<std::size_t, Json>;  // By index in the source.

// Only to spare kustomize the rest, such as megabytes of CRDs.
bool may_match(const Patch& patch, const Object& object) {
  const std::string_view kind = text_at(patch.target, "kind");
  const bool is_word = std::ranges::all_of(kind, [](unsigned char c) { return std::isalnum(c) != 0; });
  return kind.empty() || !is_word || kind == object.key.kind;
}

// Undoes what mere passage through kustomize does: it sorts keys, and takes every number for a double.
Json in_the_form_of(const Json& original, Json patched) {
  if (original.is_number() && patched.is_number())
    return original.to_number<double>() == patched.to_number<double>() ? original : patched;
  if (JsonArray* items = patched.if_array()) {
    for (std::size_t i = 0; i < std::min(items->size(), items_at(original).size()); ++i)
      (*items)[i] = in_the_form_of(items_at(original)[i], std::move((*items)[i]));
  }
  if (!patched.is_object()) return patched;
  JsonObject ordered;
  for (const auto& entry : members_at(original)) {
    if (Json* value = patched.get_object().if_contains(entry.key()))
      ordered[entry.key()] = in_the_form_of(entry.value(), std::move(*value));
  }
  for (auto& entry : patched.get_object()) {
    if (!ordered.contains(entry.key())) ordered[entry.key()] = std::move(entry.value());
  }
  return ordered;
}

class Patcher {
 public:
  Patcher(os::Runtime& runtime, const std::vector<Patch>& patches, const std::string& ns, Manifests& part)
      : runtime_(runtime), patches_(patches), ns_(ns), part_(part) {
    // kustomize refuses two objects of one name, as hooks may be, so the second goes to another build.
    std::map<ObjectKey, std::size_t> seen;
    for (std::size_t i = 0; i < part.objects.size(); ++i) {
      const Object& object = part.objects[i];
      if (std::ranges::none_of(patches, [&](const Patch& patch) { return may_match(patch, object); }))
        continue;
      const Json body = for_kustomize(object, i);
      const std::size_t build = seen[key_of(body)]++;
      if (build == inputs_.size()) inputs_.emplace_back();
      inputs_[build] += format("---\n{}\n", to_json(body));
      sent_.push_back(i);
    }
  }

  void run() {
    auto bodies = build(patches_.size(), patches_.size());
    if (!bodies) return part_.diagnostics.push_back(blame(bodies.error()));
    for (std::size_t i = 0; i < patches_.size(); ++i) {
      if (!has_matched(i, *bodies) && !has_sealed_objects(part_)) part_.diagnostics.push_back(unmatched(i));
    }
    Objects objects;
    for (std::size_t i = 0; i < part_.objects.size(); ++i) {
      const auto body = bodies->find(i);
      if (body != bodies->end()) take(std::move(body->second), part_.objects[i]);
      const bool is_deleted = body == bodies->end() && std::ranges::binary_search(sent_, i);
      if (!is_deleted) objects.push_back(std::move(part_.objects[i]));
    }
    part_.objects = std::move(objects);
  }

 private:
  Json for_kustomize(const Object& object, std::size_t index) const {
    Json body = object.body;
    if (object.key.name.empty()) make_at(body, "metadata.name") = at(object.body, "metadata.generateName");
    if (object.key.ns.empty()) make_at(body, "metadata.namespace") = ns_;
    make_at(body, kIndexField) = index;
    return body;
  }

  void take(Json body, Object& object) {
    std::optional<std::size_t> last_patch;
    for (std::size_t i = 0; i < patches_.size(); ++i) {
      if (erase_at(body, mark_of(i))) last_patch = i;
    }
    if (!last_patch) return;
    erase_at(body, kIndexField);
    if (object.key.name.empty() && at(body, "metadata.name") == at(object.body, "metadata.generateName"))
      erase_at(body, "metadata.name");
    if (object.key.ns.empty() && text_at(body, "metadata.namespace") == ns_)
      erase_at(body, "metadata.namespace");
    for (ShapeProblem& problem : shape_problems(body, {})) {
      problem.diagnostic.where = patches_[*last_patch].where;
      problem.diagnostic.notes.push_back(format("this is in {} once it is patched", to_string(object.key)));
      part_.diagnostics.push_back(std::move(problem.diagnostic));
    }
    Object patched = make_object(in_the_form_of(object.body, std::move(body)));
    if (patched.body == object.body) return;
    object.key = std::move(patched.key);
    object.version = std::move(patched.version);
    object.body = std::move(patched.body);
    object.written = nullptr;
  }

  // With the first `applied` patches, and the marks of the first `marked`.
  Result<Bodies> build(std::size_t applied, std::size_t marked) const {
    FileTree files;
    JsonArray entries;
    for (std::size_t i = 0; i < marked; ++i) {
      const JsonArray mark{JsonObject{{"op", "add"}, {"path", "/" + mark_of(i)}, {"value", true}}};
      entries.emplace_back(JsonObject{{"target", patches_[i].target}, {"patch", to_json(mark)}});
      if (i >= applied) continue;
      const std::string name = format("patch-{}.json", i);
      files[name] = to_json(patches_[i].body);
      entries.emplace_back(JsonObject{{"target", patches_[i].target}, {"path", name}});
    }
    files["kustomization.yaml"] =
        to_json(JsonObject{{"resources", to_array({"objects.yaml"})}, {"patches", std::move(entries)}});
    Bodies bodies;
    for (const std::string& input : inputs_) {
      files["objects.yaml"] = input;
      const auto exit = build_files(runtime_, files);
      if (!exit) return exit.error();
      if (!exit->succeeded()) return failure(exit->err.empty() ? "kustomize " + to_string(*exit) : exit->err);
      if (const auto read = read_bodies(exit->out, bodies); !read) return read.error();
    }
    return bodies;
  }

  Result<> read_bodies(std::string_view output, Bodies& bodies) const {
    const Documents documents{output, {}};
    DocumentParser parser{{}, output.size()};
    for (const Document& document : documents.all()) {
      auto parsed = parser.parse(document);
      if (!parsed) return parsed.error();
      const auto index = integer_at(parsed->value, kIndexField);
      if (!index) return failure("it replaces a whole object, rather than its fields");
      bodies[static_cast<std::size_t>(*index)] = std::move(parsed->value);
    }
    return {};
  }

  Diagnostic failure(const std::string& said) const {
    ValueMask mask{""};
    for (const std::size_t i : sent_) {
      const Object& object = part_.objects[i];
      if (object.key != kinds::kSecret) continue;
      for (const char* field : {"data", "stringData"}) mask.hide(at(object.body, field));
    }
    return {.code = "patch-failed",
            .message = "kustomize cannot apply this patch",
            .notes = error_lines(mask(without_quoted_secrets(said)).text)};
  }

  // The first patch with which the build fails.
  Diagnostic blame(Diagnostic error) const {
    std::size_t count = 1;
    for (; count < patches_.size(); ++count) {
      auto shorter = build(count, count);
      if (shorter) continue;
      error = std::move(shorter.error());
      break;
    }
    error.where = patches_[count - 1].where;
    return error;
  }

  bool has_matched(std::size_t patch, const Bodies& bodies) const {
    const auto has_mark = [&](const Bodies& built) {
      return std::ranges::any_of(
          built, [&](const auto& entry) { return !at(entry.second, mark_of(patch)).is_null(); });
    };
    // A deleted object has taken its marks along.
    return has_mark(bodies) ||
           (bodies.size() < sent_.size() && has_mark(build(patch, patch + 1).value_or(Bodies{})));
  }

  Diagnostic unmatched(std::size_t index) const {
    const Patch& patch = patches_[index];
    std::vector<std::string> wanted, near, kinds;
    for (const auto& entry : members_at(patch.target)) {
      if (text_at(entry.value()) != "^$")
        wanted.push_back(format("{}: {}", std::string_view{entry.key()}, text_at(entry.value())));
    }
    for (const Object& object : part_.objects) {
      if (may_match(patch, object)) near.push_back(to_string(object.key));
      if (!includes(kinds, object.key.kind)) kinds.push_back(object.key.kind);
    }
    constexpr std::size_t kMostNamed = 10;
    Diagnostic error{
        .code = "patch-unmatched",
        .message = format("no object of the source matches the patch's target {{{}}}", join(wanted, ", ")),
        .where = patch.where,
        .help = "mend the target, or remove the patch"};
    if (!kinds.empty()) {
      error.notes.push_back(near.empty() ? "its kinds are " + some_of(kinds, kMostNamed)
                                         : "it has " + some_of(near, kMostNamed));
    }
    return error;
  }

  os::Runtime& runtime_;
  const std::vector<Patch>& patches_;
  const std::string& ns_;
  Manifests& part_;
  std::vector<std::string> inputs_;  // The objects of each build.
  std::vector<std::size_t> sent_;    // Their indices, in order.
};

}  // namespace

void apply_patches(os::Runtime& runtime, const std::vector<Patch>& patches, const std::string& ns,
                   Manifests& part) {
  if (!patches.empty()) Patcher{runtime, patches, ns, part}.run();
}

}  // namespace keelson::sources
