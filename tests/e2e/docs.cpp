#include "e2e/docs.hpp"

#include <cmark.h>
#include <re2/re2.h>

#include <algorithm>
#include <filesystem>
#include <memory>

#include "base/text.hpp"

namespace keelson::e2e::docs {
namespace {

std::string or_empty(const char* text) { return text != nullptr ? text : ""; }

std::string text_within(cmark_node* node) {
  std::string text = or_empty(cmark_node_get_literal(node));
  for (cmark_node* child = cmark_node_first_child(node); child != nullptr; child = cmark_node_next(child))
    text += text_within(child);
  return text;
}

// As GitHub makes it.
std::string anchor_of(const std::string& heading) {
  std::string anchor = lowercase(heading);
  RE2::GlobalReplace(&anchor, R"([^\w -])", "");
  std::ranges::replace(anchor, ' ', '-');
  return anchor;
}

Block block_of(cmark_node* node) {
  cmark_node* above = cmark_node_previous(node);
  return {
      .line = cmark_node_get_start_line(node),
      .language = or_empty(cmark_node_get_fence_info(node)),
      .text = text_within(node),
      .is_excused = above != nullptr && RE2::FullMatch(text_within(above), R"(<!-- not run: \S.* -->\s*)")};
}

void collect(cmark_node* node, Page& page) {
  switch (cmark_node_get_type(node)) {
    case CMARK_NODE_CODE_BLOCK: page.blocks.push_back(block_of(node)); break;
    case CMARK_NODE_CODE: page.code_spans.push_back(text_within(node)); break;
    case CMARK_NODE_HEADING: page.anchors.push_back(anchor_of(text_within(node))); break;
    case CMARK_NODE_LINK:
    case CMARK_NODE_IMAGE: page.links.push_back(or_empty(cmark_node_get_url(node))); break;
    default: break;
  }
  for (cmark_node* child = cmark_node_first_child(node); child != nullptr; child = cmark_node_next(child))
    collect(child, page);
}

std::string stable_part(std::string_view text) {
  std::string line{trim(text)};
  RE2::GlobalReplace(&line, R"(\d{4}-\d\d-\d\dT[\d:]{8}Z|\b(\d+(\.\d+)?(ms|s|m))+\b)", "TIME");
  RE2::GlobalReplace(&line, " +", " ");
  return line;
}

}  // namespace

std::vector<Step> Block::steps() const {
  std::vector<Step> steps;
  int number = line;
  for (const std::string_view row : split(text, '\n')) {
    ++number;
    if (!steps.empty() && RE2::PartialMatch(steps.back().command, R"([\\|]$)")) {
      steps.back().command += format("\n{}", row);
    } else if (trim(row).empty() || (language == "sh" && row.starts_with('#'))) {
      continue;
    } else if (language == "sh" || row.starts_with("$ ")) {
      steps.push_back({.line = number, .command = std::string{row.substr(language == "sh" ? 0 : 2)}});
    } else {
      steps.at(steps.size() - 1).output.emplace_back(row);
    }
  }
  for (Step& step : steps) RE2::PartialMatch(step.command, R"(#.*\bexits (\d+))", &step.code);
  return steps;
}

std::vector<std::string> page_names() {
  std::vector<std::string> names{"README.md"};
  for (const auto& entry : std::filesystem::directory_iterator{KEELSON_SOURCE_DIR "/docs"}) {
    if (entry.path().extension() == ".md") names.push_back("docs" / entry.path().filename());
  }
  std::ranges::sort(names);
  return names;
}

Page read_page(const os::Path& name) {
  const std::string text = os::read_file(KEELSON_SOURCE_DIR / name).value();
  const std::unique_ptr<cmark_node, decltype(&cmark_node_free)> document{
      cmark_parse_document(text.data(), text.size(), CMARK_OPT_DEFAULT), cmark_node_free};
  Page page;
  collect(document.get(), page);
  return page;
}

std::optional<std::string> mismatch(const std::vector<std::string>& shown, const std::string& output) {
  std::vector<std::string> left;
  for (const std::string_view line : split(output, '\n')) {
    // Which waits are told of depends on how busy the machine is.
    const bool is_about_time = line.starts_with("waiting: ") || line.starts_with("took ");
    if (!trim(line).empty() && !is_about_time) left.push_back(stable_part(line));
  }
  bool allows_more = false;
  for (const std::string& line : shown) {
    if (trim(line) == "...") {
      allows_more = true;
      continue;
    }
    std::string pattern = RE2::QuoteMeta(stable_part(line));
    RE2::GlobalReplace(&pattern, R"((\\\.){3})", ".*");
    const auto found =
        std::ranges::find_if(left, [&](const auto& one) { return RE2::FullMatch(one, pattern); });
    if (found == left.end()) return "it does not print: " + line;
    left.erase(found);
  }
  if (allows_more || left.empty()) return std::nullopt;
  return "it also prints: " + left.front();
}

}  // namespace keelson::e2e::docs
