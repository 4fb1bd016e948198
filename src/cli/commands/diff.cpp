#include <memory>
#include <utility>
#include <variant>
#include <vector>

#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/commands/previewing.hpp"
#include "cli/commands/saved_plans.hpp"
#include "cli/signals.hpp"
#include "os/process.hpp"
#include "report/diagnostics.hpp"
#include "report/diff.hpp"
#include "report/diff_comment.hpp"
#include "report/json_forms.hpp"
#include "report/plan.hpp"
#include "report/printable.hpp"

namespace keelson::cli {
namespace {

// As diff(1) and kubectl have them.
constexpr int kDifferent = 1;
constexpr int kDiffTrouble = 2;

struct DiffArguments : PreviewFlags {
  std::string plan;  // A file.
};

std::vector<std::string> external_diff_words() {
  const std::string line = os::environment("KUBECTL_EXTERNAL_DIFF").value_or("");
  std::vector<std::string> words;
  for (const std::string_view word : split(line, ' ')) {
    if (!word.empty()) words.emplace_back(word);
  }
  return words;
}

Result<os::TemporaryFolder> folder_of(const Diff& diff, std::string_view name,
                                      std::string Difference::*side) {
  auto folder = os::TemporaryFolder::create(name);
  if (!folder) return folder;
  for (const Difference& difference : diff.differences) {
    if (auto written = os::write_file(folder->path() / difference.file_name, difference.*side); !written)
      return written.error();
  }
  return folder;
}

// The program's exit code.
Result<int> run_external_diff(const std::vector<std::string>& words, const Diff& diff) {
  const auto live = folder_of(diff, "LIVE", &Difference::before);
  if (!live) return live.error();
  const auto merged = folder_of(diff, "MERGED", &Difference::after);
  if (!merged) return merged.error();
  os::Command command{.program = words.front(),
                      .arguments = {words.begin() + 1, words.end()},
                      .inherit_input = true,
                      .out = os::Output::inherit(),
                      .err = os::Output::inherit()};
  command.arguments.insert(command.arguments.end(), {live->path().string(), merged->path().string()});
  os::Runtime runtime;
  auto ended = os::run(runtime, command);
  if (ended) return ended->code;
  ended.error().help = "correct or unset KUBECTL_EXTERNAL_DIFF";
  return ended.error();
}

// The other program sees only the files, so what they cannot say is said here.
void print_remarks(const Diff& diff, const report::Stream& stream) {
  for (const Difference& difference : diff.differences) {
    const Change& change = difference.change;
    if (change.detail.empty()) continue;
    stream.write(report::printable_line(format("{} would be {}: {}", to_string(change.object),
                                               to_string(change.action), change.detail)) +
                 "\n");
  }
}

int show_differences(const Diff& diff) {
  if (diff.differences.empty()) return kSuccess;
  const report::Console console = report::standard_console();
  const std::vector<std::string> words = external_diff_words();
  if (words.empty()) {
    for (const Difference& difference : diff.differences)
      console.out.write(report::render(difference, console.out.style));
    return kDifferent;
  }
  print_remarks(diff, console.err);
  const auto code = run_external_diff(words, diff);
  if (!code) report::print({code.error()});
  return code.value_or(kDiffTrouble);
}

// On stderr, so that stdout stays a patch.
void print_stakes(const Diff& diff) {
  std::vector<Change> changes = diff.kept;
  for (const Difference& difference : diff.differences) changes.push_back(difference.change);
  const report::Stream err = report::standard_console().err;
  err.write(report::render_stakes(changes, err.style));
}

Diff load_and_diff(const DiffArguments& flags, const Control& control) {
  if (!flags.plan.empty()) {
    const auto saved = read_plan(flags.plan, flags.common.app);
    return saved ? saved->diff() : Diff{refused({saved.error()}, control)};
  }
  auto client = Client::connect(flags.common.connection);
  if (!client) return {refused({client.error()}, control)};
  if (flags.is_rollback())
    return client->review_rollback(flags.revision, flags.apply_options(), control).diff;
  auto bundle = client->load(flags.inputs, flags.common.load_options(), control);
  if (!bundle) return {refused(bundle.error(), control)};
  return client->diff(std::move(*bundle), flags.apply_options(), control);
}

int run_diff(const DiffArguments& flags) {
  const Interrupts interrupts;
  Diagnostics noted;
  const Observer keep_notes = [&](const Event& event) {
    if (const auto* note = std::get_if<event::Noted>(&event)) noted.push_back(note->diagnostic);
    if (const auto* acted = std::get_if<event::Acted>(&event)) {
      noted.push_back(
          {.severity = Severity::Note,
           .code = "skipped-object",
           .message = format("{} would be skipped: {}", to_string(acted->object), acted->detail)});
    }
  };
  const Diff diff = load_and_diff(
      flags, {.observer = keep_notes, .stop = interrupts.token(), .started = flags.common.started});
  int code = diff.differences.empty() ? kSuccess : kDifferent;
  if (const std::string& form = flags.common.output.format; form == "text") {
    code = show_differences(diff);
    print_stakes(diff);
  } else {
    report::standard_console().out.write(form == "json" ? report::json_document(report::json_of(diff, noted))
                                                        : report::markdown_of(diff));
  }
  print_findings(noted, diff.outcome, flags.common.output);
  return diff.outcome.succeeded() ? code : kDiffTrouble;
}

}  // namespace

Command diff_command() {
  const auto arguments = std::make_shared<DiffArguments>();
  Command command{
      .name = "diff",
      .summary = "Show, line by line, what an apply would change",
      .description =
          "It writes nothing, works on a fresh cluster, and masks Secret values. With --name it shows what "
          "would be pruned. It exits 0 if nothing differs, 1 if something does, and 2 on an error. "
          "KUBECTL_EXTERNAL_DIFF names another program to compare with.",
      .examples = {{"Review an upgrade", "keelson diff -f release.yaml --name shop -n shop"},
                   {"Write a pull request's comment", "keelson diff --plan shop.plan -o markdown"},
                   {"Preview a rollback", "keelson diff --name shop --to-revision 3"}},
      .failure_code = kDiffTrouble,
      .validate = [arguments] { return arguments->plan.empty() ? validate_preview(*arguments) : Result<>{}; },
      .run = [arguments] { return run_diff(*arguments); }};
  add_preview_flags(command, *arguments, [arguments] { return !arguments->plan.empty(); });
  command.add(
      pick(output_flags(arguments->common.output, {"text", "markdown", "json"}), {"output", "verbose"}));
  add_plan_flag(command, arguments->plan, "Show what `keelson plan --out` has saved; it needs no cluster",
                {});
  return command;
}

}  // namespace keelson::cli
