#include "sources/charts/chart_copy.hpp"

#include <algorithm>
#include <filesystem>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "manifest/hooks.hpp"
#include "sources/files.hpp"
#include "sources/renderer.hpp"

namespace keelson::sources {
namespace {

constexpr std::string_view kNotesTemplate = "templates/!keelson-notes.yaml";

// Where the first hook annotation from `start` on that names crd-install begins.
std::size_t find_crd_install(std::string_view text, std::size_t start = 0) {
  for (start = text.find(kHelmHook, start); start != text.npos; start = text.find(kHelmHook, start + 1)) {
    const std::string_view rest = text.substr(start + kHelmHook.size());
    const std::string_view value = rest.substr(std::min(rest.find_first_not_of("\"': "), rest.size()));
    if (!rest.starts_with('-') && contains(value.substr(0, value.find_first_of("\"'\n}")), "crd-install"))
      return start;
  }
  return text.npos;
}

bool has_notes(const ChartPart& chart) {
  const auto ignored = chart.files.find(".helmignore");
  return chart.files.contains("templates/NOTES.txt") &&
         (ignored == chart.files.end() ||
          (!contains(ignored->second, "NOTES") && !contains(ignored->second, "*.txt")));
}

}  // namespace

FileTree extra_templates(const ChartContents& chart, int revision) {
  FileTree extra;
  if (has_notes(chart.parts.front()))
    extra.emplace(kNotesTemplate,
                  R"(notes: <{{ include (print .Template.BasePath "/NOTES.txt") . | b64enc }}>)");
  if (revision > 1) {
    // All templates share one .Release, and helm runs the one with the deepest path first.
    constexpr int kDepth = 24;
    std::string path = "templates/";
    for (int i = 0; i < kDepth; ++i) path += "z/";
    extra.emplace(path + "revision.yaml", format(R"({{{{ $_ := set .Release "Revision" {} }}}})", revision));
  }
  return extra;
}

bool has_crd_install_hooks(const ChartContents& chart) {
  return std::ranges::any_of(chart.parts, [](const ChartPart& part) {
    return std::ranges::any_of(part.files, [](const auto& file) {
      return file.first.starts_with("templates/") && find_crd_install(file.second) != std::string::npos;
    });
  });
}

void disguise_crd_install_hooks(FileTree& files) {
  SizeBudget budget{kLargestInput};
  const auto is_packed = [](const auto& file) {
    return file.first.ends_with(".tgz") && os::Path{file.first}.parent_path().filename() == "charts";
  };
  for (auto packed = std::ranges::find_if(files, is_packed); packed != files.end();
       packed = std::ranges::find_if(files, is_packed)) {
    const auto archive = files.extract(packed);
    for (auto& [name, text] : unpack_chart(archive.mapped(), budget).value_or(FileTree{}))
      files[format("{}.unpacked/{}", archive.key(), name)] = std::move(text);
  }
  for (auto& [name, text] : files) {
    if (!contains(name, "templates/")) continue;
    for (auto start = find_crd_install(text); start != std::string::npos;
         start = find_crd_install(text, start))
      text.replace(start, kHelmHook.size(), kFormerHook);
  }
}

std::string take_notes(const ChartContents& chart, FileTree& rendered) {
  const auto output = rendered.extract(format("{}/{}", chart.parts.front().path, kNotesTemplate));
  if (output.empty()) return {};
  return replace_all(base64_decode(between(output.mapped(), "<", ">").value_or("")).value_or(""),
                     "<no value>", "");
}

Result<> copy_chart(const os::Path& original, const ChartContents& chart, const FileTree& extra,
                    const os::Path& folder) {
  namespace fs = std::filesystem;
  FileTree files = files_of_chart(original);
  std::error_code error;
  // Packing has applied it.
  if (!fs::is_directory(original, error)) files.erase(".helmignore");
  if (has_crd_install_hooks(chart)) disguise_crd_install_hooks(files);
  files.insert(extra.begin(), extra.end());
  for (const auto& [name, bytes] : files) {
    const os::Path inner = os::Path{name}.lexically_normal();
    // An archive may name any path.
    if (inner.is_absolute() || inner.empty() || *inner.begin() == "..")
      return Diagnostic{
          .code = "not-a-chart",
          .message = format("the chart {} has a file outside its folder", chart.parts.front().name)};
    fs::create_directories((folder / inner).parent_path(), error);
    if (auto written = os::write_file(folder / inner, bytes); !written) return written;
  }
  if (!chart.has_unread_files) return {};
  for (const fs::directory_entry& entry : fs::directory_iterator{original, error}) {
    if (entry.path().filename() != ".git")
      fs::copy(entry.path(), folder / entry.path().filename(),
               fs::copy_options::recursive | fs::copy_options::skip_existing, error);
  }
  return {};
}

}  // namespace keelson::sources
