#include "sources/charts/helm.hpp"

#include <system_error>
#include <utility>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "manifest/yaml/yaml.hpp"
#include "sources/charts/chart_copy.hpp"
#include "sources/charts/proxy.hpp"
#include "sources/files.hpp"
#include "sources/renderer.hpp"

namespace keelson::sources {
namespace {

Result<FileTree> read_tree(const os::Path& folder) {
  FileTree files;
  std::size_t total = 0;
  std::error_code error;
  if (!std::filesystem::exists(folder, error) && !error) return files;
  for (std::filesystem::recursive_directory_iterator next{folder, error}, end; !error && next != end;
       next.increment(error)) {
    if (std::error_code ignored; next->is_directory(ignored)) continue;
    auto bytes = os::read_file(next->path(), kLargestInput);
    if (!bytes) return bytes.error();
    total += bytes->size();
    if (total > kLargestInput) {
      return Diagnostic{.code = "file-too-large",
                        .message = "helm wrote more than the limit of " + os::describe_size(kLargestInput)};
    }
    files.emplace(next->path().lexically_relative(folder), std::move(*bytes));
  }
  if (!error) return files;
  return Diagnostic{.code = "unreadable-file",
                    .message = format("cannot read what helm wrote: {}", os::describe_errno(error.value()))};
}

// The first template that helm's error output names, as in "loki/templates/a.yaml:12:3".
Location blamed_template(const ChartContents& chart, std::string_view error_output) {
  const std::string root = chart.parts.front().path + "/";
  for (auto start = error_output.find(root); start != std::string_view::npos;
       start = error_output.find(root, start + 1)) {
    const std::string_view rest = error_output.substr(start);
    const std::string_view path = rest.substr(0, rest.find_first_of(": )\"\n"));
    const ChartPart& part = *chart.part_of(rest);
    const std::string_view name = path.substr(std::min(path.size(), part.path.size() + 1));
    if (!part.files.contains(name)) continue;
    const std::string_view after = rest.substr(std::min(rest.size(), path.size() + 1));
    const auto line = parse_integer(after.substr(0, after.find_first_not_of("0123456789")));
    return {format("{}/{}", part.shown_path, name), static_cast<int>(line.value_or(0))};
  }
  return {};
}

// `reply` is a Secret that the chart has looked up, or a list of them.
void hide_secrets(ValueMask& mask, const Json& reply) {
  mask.hide(at(reply, "data"), format("the Secret {}, data", text_at(reply, "metadata.name")));
  for (const Json& item : items_at(reply, "items")) hide_secrets(mask, item);
}

}  // namespace

HelmChart::HelmChart(os::Runtime& runtime, Helm& helm, const Source& source, os::TemporaryFolder folder)
    : runtime_(&runtime),
      helm_(&helm),
      source_(source),
      shown_(shown_name(source.location)),
      folder_(std::move(folder)) {}

Result<HelmChart> HelmChart::open(os::Runtime& runtime, Helm& helm, const Downloads& downloads,
                                  const Source& source) {
  auto folder = os::TemporaryFolder::create("keelson-chart");
  if (!folder) return folder.error();
  HelmChart chart{runtime, helm, source, std::move(*folder)};
  auto values = gather_values(runtime, source.chart, chart.folder_.path(), [&](const std::string& file) {
    return downloads.fetch({.location = file, .name = source.name});
  });
  if (!values) return values.error();
  auto path = chart.locate(downloads);
  if (!path) return path.error();
  auto contents = read_chart(*path, chart.shown_);
  if (!contents) return contents.error();
  chart.values_ = std::move(*values);
  chart.path_ = std::move(*path);
  chart.contents_ = std::move(*contents);
  return chart;
}

Result<os::Path> HelmChart::locate(const Downloads& downloads) const {
  const std::string& location = source_.location;
  std::error_code ignored;
  if (source_.chart.repo.empty() && std::filesystem::is_directory(location, ignored)) {
    if (source_.sha256.empty()) return std::filesystem::absolute(location, ignored);
    return Diagnostic{.code = "chart-options",
                      .message = format("{} is a folder, which has no sha256", shown_)};
  }
  const auto bytes = downloads.fetch(source_);
  if (!bytes) return bytes.error();
  os::Path copy = folder_.path() / "chart.tgz";
  if (const auto written = os::write_file(copy, *bytes); !written) return written.error();
  return copy;
}

Result<> HelmChart::prepare(int revision) {
  const bool asks = contents_.mentions("Revision") || contains(values_.canonical_text(), "Revision");
  const FileTree extra = extra_templates(contents_, asks ? revision : 1);
  if (extra.empty() && !has_crd_install_hooks(contents_)) return {};
  const os::Path copy = folder_.path() / "copy";
  return copy_chart(std::exchange(path_, copy), contents_, extra, copy);
}

Result<> HelmChart::start_from(const Json& values, const std::vector<std::string>& decrypted) {
  if (!values.is_object()) return {};
  const std::string file = folder_.path() / "recorded.yaml";
  values_.arguments.insert(values_.arguments.begin(), "--values=" + file);
  values_.copies.emplace_back(file, "the recorded values");
  values_.files.insert(values_.files.begin(), values);
  values_.decrypted.insert(values_.decrypted.end(), decrypted.begin(), decrypted.end());
  return os::write_file(file, to_yaml(values));
}

// What helm writes to a folder it does not try against the server, where it would stop at the first unknown
// kind, or at an object that it does not own. Those are for keelson to judge.
std::vector<std::string> HelmChart::template_arguments(const Release& release, const os::Path& output,
                                                       int helm_major) const {
  std::vector<std::string> arguments{"template", "--dry-run=server", "--disable-openapi-validation",
                                     "--namespace=" + release.ns, "--output-dir=" + output.string()};
  // Without it, Helm 3 asks the server for lookups but not for its APIs.
  if (helm_major == 3) arguments.emplace_back("--validate");
  if (release.is_upgrade) arguments.emplace_back("--is-upgrade");
  if (!source_.chart.skip_crds) arguments.emplace_back("--include-crds");
  arguments.insert(arguments.end(), values_.arguments.begin(), values_.arguments.end());
  arguments.insert(arguments.end(), {"--", release.name, path_});
  return arguments;
}

Result<FileTree> HelmChart::render(const Release& release, const ClusterView& view) const {
  Result<FileTree> files;
  const auto ran =
      helm_->with_major_version(shown_, [&](int major) { files = render_by(major, release, view); });
  if (!ran) return ran.error();
  return files;
}

Result<FileTree> HelmChart::render_by(int helm_major, const Release& release, ClusterView view) const {
  std::vector<std::string> secrets_read;
  view.secrets_read = &secrets_read;
  const auto proxy = Proxy::start(*runtime_, view);
  if (!proxy) return proxy.error();
  const auto scratch = os::TemporaryFolder::create("keelson-render");
  if (!scratch) return scratch.error();
  const auto written = os::write_file(scratch->path() / "kubeconfig", (*proxy)->kubeconfig());
  if (!written) return written.error();
  const os::Path output = scratch->path() / "output";
  const auto exit = helm_->run_unchecked(template_arguments(release, output, helm_major), scratch->path());
  if (!exit) return exit.error();
  if (!exit->succeeded()) return explain(*exit, (*proxy)->url(), secrets_read);
  return read_tree(output);
}

// The syntax of --set is helm's own, so it renders a chart that prints its values.
Result<Json> HelmChart::evaluate_values() const {
  const auto scratch = os::TemporaryFolder::create("keelson-values");
  if (!scratch) return scratch.error();
  const os::Path chart = scratch->path() / "chart";
  std::error_code ignored;
  std::filesystem::create_directories(chart / "templates", ignored);
  for (const auto& [name, text] :
       {std::pair{"Chart.yaml", "{apiVersion: v2, name: values, version: 1.0.0}"},
        std::pair{"templates/values.yaml", "values: <{{ toJson .Values | b64enc }}>"}}) {
    if (const auto written = os::write_file(chart / name, text); !written) return written.error();
  }
  std::vector<std::string> arguments{"template"};
  arguments.insert(arguments.end(), values_.arguments.begin(), values_.arguments.end());
  arguments.insert(arguments.end(), {"--", "values", chart});
  const auto exit = helm_->run(shown_, std::move(arguments), scratch->path());
  if (!exit) return exit.error();
  if (!exit->succeeded()) return explain(*exit, "", {});
  auto values = parse_json(base64_decode(between(exit->out, "<", ">").value_or("")).value_or(""));
  if (values) return values;
  return Diagnostic{.code = "helm-failed",
                    .message = format("the values for the chart {} cannot be written as JSON", shown_),
                    .help = "quote any .inf or .nan among them"};
}

Result<Json> HelmChart::given_values() const {
  auto values = values_.settings.empty() ? Result<Json>{values_.merged_files()} : evaluate_values();
  if (!values) return values;
  if (const auto checked = check_default_values(contents_, *values); !checked) return checked.error();
  return members_at(*values).empty() ? Json{} : std::move(*values);
}

Diagnostic HelmChart::explain(const os::Exit& exit, const std::string& server,
                              const std::vector<std::string>& secrets_read) const {
  std::string said = replace_all(replace_all(exit.err, server, ""), path_.string(), shown_);
  Diagnostic error{.code = "helm-failed",
                   .message = format("cannot render the chart {}", shown_),
                   .where = blamed_template(contents_, said)};
  if (contains(said, "missing in charts/ directory"))
    error.help = format("run `helm dependency build {}`", shown_);
  for (const auto& [from, to] : values_.copies) said = replace_all(std::move(said), from, to);
  error.notes = error_lines(replace_all(said, "Use --debug flag to render out invalid YAML", ""));
  // Among these is a caution about CRDs that does not hold here.
  std::erase_if(error.notes, [](const std::string& line) {
    return line.starts_with("level=WARN") || line.starts_with("WARNING:");
  });
  ValueMask mask = mask_for(contents_, values_);
  for (const std::string& reply : secrets_read) hide_secrets(mask, parse_json(reply).value_or(Json{}));
  const ValueMask::Masked masked = mask(join(error.notes, "\n"));
  error.notes = error_lines(masked.text);
  if (error.notes.empty()) error.notes.push_back("helm " + to_string(exit));
  if (error.help.empty() && !masked.keys.empty())
    error.help = format("*** stands for what may be secret: look at {}", some_of(masked.keys));
  return error;
}

}  // namespace keelson::sources
