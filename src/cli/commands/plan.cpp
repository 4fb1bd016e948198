#include <memory>
#include <utility>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/commands/previewing.hpp"
#include "cli/flags/fresh_cluster.hpp"
#include "cli/signals.hpp"
#include "client/state.hpp"
#include "manifest/pattern.hpp"
#include "report/diagnostics.hpp"
#include "report/json_forms.hpp"
#include "report/plan.hpp"

namespace keelson::cli {
namespace {

struct PlanArguments {
  PreviewFlags preview;
  bool offline = false;
  FreshClusterFlags fresh;
  std::vector<std::string> why;
  std::string out;  // A file.
};

Result<> validate_plan(const PlanArguments& arguments) {
  const PreviewFlags& preview = arguments.preview;
  if (auto valid = validate_preview(preview); !valid) return valid;
  for (const std::string& pattern : arguments.why) {
    if (const auto parsed = ObjectPattern::parse(pattern); !parsed) return parsed.error();
  }
  if (!arguments.why.empty() && preview.common.output.format != "text")
    return misuse("--why gives text", "leave out -o, or --why: json and html hold every reason");
  if (arguments.offline && preview.options.skip_missing)
    return misuse("--skip-missing needs a cluster", "offline, declare what is there with --requires");
  if (arguments.offline) return validate_offline(arguments.fresh, preview.inputs);
  if (!arguments.fresh.prerequisites.empty() || !arguments.fresh.kube_version.empty())
    return misuse("--requires and --kube-version describe a cluster that is not at hand", "add --offline");
  return {};
}

Plan refused_plan(const Diagnostics& diagnostics) {
  Plan plan;
  for (const Diagnostic& diagnostic : diagnostics) {
    if (diagnostic.severity == Severity::Error) {
      plan.outcome.failures.push_back({diagnostic});
    } else {
      plan.diagnostics.push_back(diagnostic);
    }
  }
  return plan;
}

Plan plan_without_cluster(const PreviewFlags& flags, FreshClusterFlags fresh) {
  fresh.app = flags.common.app;
  const std::chrono::milliseconds timeout = flags.common.timeout_ms();
  auto bundle = load_in_time(flags.inputs, {fresh.app, fresh.kube_version, timeout}, flags.common.started);
  if (!bundle) return refused_plan(bundle.error());
  auto cluster = load_fresh_cluster(fresh, timeout, flags.common.started);
  if (!cluster) return refused_plan(cluster.error());
  for (const std::string& group : flags.options.expect_crds) cluster->required_groups.push_back(group);
  return plan_bundle(std::move(*bundle), std::move(*cluster));
}

Plan save_plan(Review review, const std::string& file) {
  if (!review.saved || file.empty()) return std::move(review.plan);
  if (const auto written = review.saved->write(file); !written) {
    review.plan.outcome.failures.push_back({written.error()});
  } else {
    review.plan.diagnostics.push_back(
        {.severity = Severity::Note,
         .code = "plan-saved",
         .message = format("the plan is saved in {}, with the bundle's Secrets", file),
         .help = format("to apply it, run `keelson apply --plan {}`", shell_quoted(file))});
  }
  return std::move(review.plan);
}

Plan plan_on_cluster(const PreviewFlags& flags, const std::string& out) {
  const Interrupts interrupts;
  const Control control{.stop = interrupts.token(), .started = flags.common.started};
  auto client = Client::connect(flags.common.connection);
  if (!client) return refused_plan({client.error()});
  if (flags.is_rollback())
    return save_plan(client->review_rollback(flags.revision, flags.apply_options(), control), out);
  auto bundle = client->load(flags.inputs, flags.common.load_options(), control);
  if (!bundle) return refused_plan(bundle.error());
  if (out.empty()) return client->plan(std::move(*bundle), flags.apply_options(), control);
  return save_plan(client->review(std::move(*bundle), flags.apply_options(), control), out);
}

void suggest_offline(Outcome& outcome) {
  for (Failure& failure : outcome.failures) {
    Diagnostic& error = failure.diagnostic;
    if (error.code != "no-cluster" && error.code != "cluster-unreachable") continue;
    error.help =
        "pass --offline to plan without a cluster" + (error.help.empty() ? "" : "; or " + error.help);
  }
}

Result<std::string> reasons_for(const Plan& plan, const std::string& wanted, report::Style style) {
  const ObjectPattern pattern = *ObjectPattern::parse(wanted);
  std::vector<std::string> sections, names;
  for (std::size_t i = 0; i < plan.changes.size(); ++i) {
    const ObjectKey& key = plan.changes[i].object;
    if (pattern.matches(key)) sections.push_back(report::render_reasons(plan, i, style));
    names.push_back(format("{}/{}", lowercase(key.kind), key.name));
  }
  if (!sections.empty()) return join(sections, "\n");
  const auto meant = closest(wanted, names);
  return Diagnostic{.code = "no-such-object",
                    .message = format("the plan has no {}", wanted),
                    .help = meant ? format("write {} if that is meant", *meant)
                                  : "write KIND or KIND/NAME, with the kind in full, such as deployment/web"};
}

Result<std::string> plan_text(const Plan& plan, const PlanArguments& arguments, report::Style style) {
  const OutputFlags& output = arguments.preview.common.output;
  if (output.format == "json") return report::json_document(report::json_of(plan));
  if (plan.changes.empty()) return std::string{};
  if (output.format == "dot") return report::dot_of(plan);
  if (output.format == "mermaid") return report::mermaid_of(plan);
  if (output.format == "html") return report::html_of(plan);
  if (arguments.why.empty()) return report::render(plan, style, output.options().verbosity);
  std::vector<std::string> sections;
  for (const std::string& wanted : arguments.why) {
    auto section = reasons_for(plan, wanted, style);
    if (!section) return section;
    sections.push_back(std::move(*section));
  }
  return join(sections, "\n");
}

int run_plan(const PlanArguments& arguments) {
  Plan plan = arguments.offline ? plan_without_cluster(arguments.preview, arguments.fresh)
                                : plan_on_cluster(arguments.preview, arguments.out);
  plan.offline = arguments.offline;
  suggest_offline(plan.outcome);
  const report::Console console = report::standard_console();
  if (const auto text = plan_text(plan, arguments, console.out.style)) {
    console.out.write(*text);
  } else {
    plan.outcome.failures.push_back({text.error()});
  }
  print_findings(plan.diagnostics, plan.outcome, arguments.preview.common.output);
  return plan.outcome.succeeded() ? kSuccess : kFailure;
}

}  // namespace

Command plan_command() {
  const auto arguments = std::make_shared<PlanArguments>();
  Command command{
      .name = "plan",
      .summary = "Show what an apply would do, and in what order",
      .description =
          "It lists what would be created, changed, replaced, migrated, pruned or kept, and the longest "
          "chain of waits. It writes nothing, and exits 1 if the apply would be refused.",
      .examples = {{"Plan an upgrade", "keelson plan -f release.yaml --name shop -n shop"},
                   {"Save it, to apply after a review",
                    "keelson plan -f release.yaml --name shop --out shop.plan"},
                   {"Ask what an object waits for", "keelson plan -f release.yaml --why deployment/web"},
                   {"Draw a first install, without a cluster",
                    "keelson plan -f release.yaml --offline -o html > plan.html"}},
      .flags = {{.name = "why",
                 .value_name = "KIND[/NAME]",
                 .help = "Give the reasons for these objects' waits; repeatable",
                 .target = &arguments->why},
                {.name = "offline",
                 .help = "Plan for a fresh cluster, without one",
                 .target = &arguments->offline,
                 .excludes = {"out", "rollback", "to-revision"},
                 .why_excluded = "that needs the cluster"},
                {.name = "out",
                 .value_name = "FILE",
                 .help = "Save the plan, for `keelson apply --plan`; the file holds the bundle's Secrets",
                 .target = &arguments->out,
                 .refuses_empty = true}},
      .validate = [arguments] { return validate_plan(*arguments); },
      .run = [arguments] { return run_plan(*arguments); }};
  command.add(pick(fresh_cluster_flags(arguments->fresh), {"requires", "kube-version"}));
  add_preview_flags(command, arguments->preview);
  command.add(output_flags(arguments->preview.common.output, {"text", "json", "dot", "mermaid", "html"}));
  return command;
}

}  // namespace keelson::cli
