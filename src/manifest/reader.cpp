#include "manifest/reader.hpp"

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "manifest/shape.hpp"
#include "manifest/yaml/parser.hpp"

namespace keelson {
namespace {

bool is_local_config(const Json& body) {
  const Json& mark = member(at(body, "metadata.annotations"), "config.kubernetes.io/local-config");
  return !mark.is_null() && text_at(mark) != "false" && bool_at(mark) != false;
}

std::string path_within(const std::string& parent, std::string_view child) {
  return format("{}{}{}", parent, parent.empty() || child.empty() ? "" : ".", child);
}

// The items of a ConfigMapList need not say that they are ConfigMaps.
void inherit_type(Json& item, const Json& list) {
  if (!item.is_object() || !text_at(item, "kind").empty() || !text_at(item, "apiVersion").empty()) return;
  std::string_view kind = text_at(list, "kind");
  if (kind.ends_with("List")) kind.remove_suffix(4);
  if (kind.empty()) return;
  make_at(item, "apiVersion") = at(list, "apiVersion");
  make_at(item, "kind") = kind;
}

// The objects and problems of one document, each known by its path until the lines are looked up.
class DocumentContents {
 public:
  DocumentContents(Json root, std::string_view file) : file_(file) { collect(std::move(root), ""); }

  void move_into(Manifests& manifests, const Document& document, int first_line,
                 const std::shared_ptr<SourceText>& written) {
    const bool only_root = std::ranges::all_of(paths_, &std::string::empty);
    if (written) {
      written->objects = bodies_.size();
      written->is_list = !only_root;
    }
    const auto lines = only_root ? std::vector<int>(paths_.size(), first_line) : lines_of(document, paths_);
    for (auto& [path, body] : bodies_) {
      manifests.objects.push_back(make_object(std::move(body), {file_, lines[path]}));
      manifests.objects.back().written = written;
    }
    for (auto& [path, problem] : problems_) {
      problem.where = {file_, lines[path]};
      manifests.diagnostics.push_back(std::move(problem));
    }
  }

 private:
  std::size_t remember(std::string path) {
    paths_.push_back(std::move(path));
    return paths_.size() - 1;
  }

  void collect(Json value, const std::string& path) {
    if (value.is_null() || is_local_config(value) || errors_ > limits::kProblems) return;
    const Json* items = find_at(value, "items");
    if (items != nullptr && (items->is_array() || (items->is_null() && path.empty()))) {
      return collect_items(value, path);
    }
    auto problems = shape_problems(value, file_);
    errors_ += problems.size();
    for (ShapeProblem& problem : problems) {
      problems_.emplace_back(remember(path_within(path, problem.path)), std::move(problem.diagnostic));
    }
    if (problems.empty()) bodies_.emplace_back(remember(path), std::move(value));
  }

  void collect_items(Json& list, const std::string& path) {
    const ObjectKey key = key_of(list);
    if (!key.kind.ends_with("List") && !key.name.empty() && problems_.size() < limits::kProblems) {
      problems_.emplace_back(
          remember(path_within(path, "items")),
          Diagnostic{.severity = Severity::Warning,
                     .code = "read-as-list",
                     .message = format("{} has `items` at its top, so only those are read", to_string(key)),
                     .help = "indent `items` if it belongs to another field"});
    }
    auto* items = find_at(list, "items")->if_array();
    for (std::size_t i = 0; items != nullptr && i < items->size(); ++i) {
      inherit_type((*items)[i], list);
      collect(std::move((*items)[i]), path_within(path, format("items[{}]", i)));
    }
  }

  std::string file_;
  std::vector<std::string> paths_;
  std::vector<std::pair<std::size_t, Json>> bodies_;
  std::vector<std::pair<std::size_t, Diagnostic>> problems_;
  std::size_t errors_ = 0;
};

// Keeps each document's text, and gives it the comments that stand between it and the one before.
class TextKeeper {
 public:
  std::shared_ptr<SourceText> keep(const Document& document, bool is_only_comments) {
    if (!document.heading.empty()) comments_ += format("{}\n", document.heading);
    if (is_only_comments) {
      for (const std::string_view line : split(document.text, '\n')) {
        if (trim(line).starts_with('#')) comments_ += format("{}\n", line);
      }
      return nullptr;
    }
    return last_ = std::make_shared<SourceText>(SourceText{.text = std::string{document.text},
                                                           .line = document.line,
                                                           .comments_before = std::exchange(comments_, {})});
  }

  void finish() {
    if (last_) last_->comments_after = std::move(comments_);
  }

 private:
  std::string comments_;
  std::shared_ptr<SourceText> last_;
};

// Past the limit on problems, warnings are dropped first. False if errors alone pass it.
bool make_room(Diagnostics& diagnostics) {
  for (std::size_t i = diagnostics.size(); i > 0 && diagnostics.size() > limits::kProblems; --i) {
    if (diagnostics[i - 1].severity != Severity::Error)
      diagnostics.erase(diagnostics.begin() + static_cast<std::ptrdiff_t>(i - 1));
  }
  return diagnostics.size() <= limits::kProblems;
}

}  // namespace

Manifests read_manifests(std::string_view bytes, std::string_view file, Keep keep) {
  const Documents documents{bytes, file};
  DocumentParser parser{file, bytes.size()};
  Manifests manifests{.diagnostics = documents.diagnostics()};
  Diagnostics& diagnostics = manifests.diagnostics;
  TextKeeper keeper;
  for (const Document& document : documents.all()) {
    if (auto parsed = parser.parse(document)) {
      diagnostics.insert(diagnostics.end(), parsed->warnings.begin(), parsed->warnings.end());
      const auto written = keep == Keep::Text ? keeper.keep(document, parsed->value.is_null()) : nullptr;
      DocumentContents{std::move(parsed->value), file}.move_into(manifests, document, parsed->line, written);
    } else {
      diagnostics.push_back(std::move(parsed.error()));
      if (diagnostics.back().code == "too-many-values") break;
    }
    if (!make_room(diagnostics)) break;
  }
  keeper.finish();
  manifests.bytes = bytes.size() + parser.alias_bytes();
  std::ranges::stable_sort(diagnostics, {}, [](const Diagnostic& problem) { return problem.where.line; });
  if (diagnostics.size() > limits::kProblems) {
    diagnostics.resize(limits::kProblems);
    diagnostics.push_back(
        {.code = "too-many-errors",
         .message = format("reading stopped at the limit of {} errors in a file", limits::kProblems),
         .where = diagnostics.back().where});
  }
  return manifests;
}

}  // namespace keelson
