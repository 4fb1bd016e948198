#include "check/split.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include "base/encoding.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "check/check.hpp"
#include "check/kubectl.hpp"
#include "check/stage_text.hpp"
#include "check/waits.hpp"
#include "manifest/hooks.hpp"
#include "manifest/namespaces.hpp"

namespace keelson::check {
namespace {

using Lines = std::vector<std::string>;

constexpr int kPatienceSeconds = 600;

// What a dry run says while a backend is not reachable, or a kind not served.
constexpr std::string_view kNotYet = "failed calling webhook|conversion webhook for|no matches for kind";

struct Part {
  Stage stage;
  std::string name;
  StageText text;
};

// Writes the kubectl lines for a series of files.
class Script {
 public:
  // `prefix` is shell text that goes before a file's name.
  Script(const Subject& subject, const Objects& originals, const std::vector<Part>& parts, std::string prefix)
      : subject_{subject}, originals_{originals}, parts_{parts}, prefix_{std::move(prefix)} {}

  Lines install() const {
    Lines lines;
    for (const Part& part : parts_) {
      add_waits(part.stage, lines);
      const std::string apply =
          format("kubectl apply{} {}", part.text.is_server_side ? " --server-side --force-conflicts" : "",
                 file_flags(part));
      if (part.stage.needs_probe) {
        lines.push_back(
            format("for _ in $(seq {}); do {} --dry-run=server 2>&1 | grep -Eq '{}' || break; sleep 1; done",
                   kPatienceSeconds, apply, kNotYet));
      }
      lines.push_back(apply);
    }
    return lines;
  }

  Lines uninstall() const {
    Lines lines;
    for (const auto& part : std::views::reverse(parts_)) {
      if (is_immortal_namespace(subject_.bundle[part.stage.objects.front()].key)) continue;
      Lines names;
      for (const ObjectId id : part.stage.deleted_beforehand) names.push_back(name_of(id));
      if (!names.empty()) lines.push_back("kubectl delete --ignore-not-found " + join(names, " "));
      lines.push_back("kubectl delete --ignore-not-found " + file_flags(part));
    }
    return lines;
  }

 private:
  std::string file_flags(const Part& part) const {
    return format("{}-f {}{}",
                  part.text.takes_namespace ? format("-n {} ", shell_quoted(subject_.assumptions.ns)) : "",
                  prefix_, part.name);
  }

  std::string name_of(ObjectId id) const {
    const ObjectKey& key = subject_.bundle[id].key;
    return shell_quoted(key == kinds::kCrd ? "crd/" + key.name : kubectl_name(key));
  }

  // An object that names no namespace goes wherever the user's context says, unless -n was given.
  std::string namespace_flag(ObjectId id) const {
    const std::string& ns = subject_.bundle[id].key.ns;
    const bool is_open = originals_[id].key.ns.empty() && subject_.assumptions.ns.empty();
    return ns.empty() || is_open ? "" : " -n " + shell_quoted(ns);
  }

  std::string wait_command(const KubectlVerb& verb, ObjectId in_namespace_of) const {
    std::string command = "kubectl";
    for (const std::string& word : verb) command += " " + shell_quoted(word);
    return format("{} --timeout={}s{}", command, kPatienceSeconds, namespace_flag(in_namespace_of));
  }

  // Objects that are waited for in the same way share a line. CRDs come first, as others may be their
  // instances.
  void add_waits(const Stage& stage, Lines& lines) const {
    std::map<std::pair<int, std::string>, std::set<std::string>> groups;
    for (const ObjectId id : stage.awaited) {
      const Object& object = subject_.bundle[id];
      groups[{object.key == kinds::kCrd ? 0 : 1, wait_command(*wait_for_ready(object), id)}].insert(
          name_of(id));
    }
    for (const ObjectId id : stage.webhooks) {
      if (const auto verb = wait_for_injected_ca(subject_.bundle[id])) {
        groups[{2, wait_command(*verb, id)}].insert(name_of(id));
      }
    }
    for (const ObjectId id : stage.objects) {
      if (namespace_that_makes_account(subject_.bundle, subject_.bundle[id])) {
        groups[{2, wait_command({"wait", "--for=create"}, id)}].insert("serviceaccount/default");
      }
    }
    for (const auto& [command, names] : groups) {
      lines.push_back(format("{} {}", command.second, join({names.begin(), names.end()}, " ")));
    }
  }

  const Subject& subject_;
  const Objects& originals_;
  const std::vector<Part>& parts_;
  std::string prefix_;
};

SplitFile script_file(std::string name, std::string_view purpose, const Lines& lines) {
  return {.name = std::move(name),
          .text = format("#!/bin/sh\n{}. {}\nset -eu\nhere=$(dirname \"$0\")\n\n{}\n", kSplitMark, purpose,
                         join(lines, "\n"))};
}

SplitFile manifest_file(const Subject& subject, const Part& part, std::size_t number, std::size_t total) {
  const auto is_secret = [&](ObjectId id) { return subject.bundle[id].key == kinds::kSecret; };
  return {.name = part.name,
          .text = format("{}: file {} of {}. install.sh has the waits between them.\n{}", kSplitMark, number,
                         total, part.text.yaml),
          .objects = part.stage.objects.size(),
          .holds_secrets = std::ranges::any_of(part.stage.objects, is_secret)};
}

Diagnostics obstacles_to_split(const Subject& subject) {
  Diagnostics errors = obstacles_to_install(subject);
  for (const Object& object : subject.bundle.objects()) {
    if (!object.key.name.empty()) continue;
    errors.push_back({.code = "kubectl-generate-name",
                      .message = format("kubectl can neither apply nor delete this {}, as it has no name",
                                        object.key.kind),
                      .where = object.where,
                      .help = "set `metadata.name`"});
  }
  return errors;
}

// kubectl knows no hooks, and would run a Job that is meant for an uninstall during the install.
bool is_hook_for_another_time(const Object& object) {
  const std::string_view argo = annotation(object.body, kArgoHook);
  const std::string events = lowercase(argo.empty() ? annotation(object.body, kHelmHook) : argo);
  constexpr std::array<std::string_view, 6> kOfInstall{"pre-install", "post-install", "crd-install",
                                                       "presync",     "sync",         "postsync"};
  return !events.empty() && std::ranges::none_of(split(events, ','), [&](std::string_view event) {
    return includes(kOfInstall, trim(event));
  });
}

Diagnostics leave_out_other_hooks(Objects& objects) {
  Diagnostics warnings;
  for (const Object& object : objects) {
    if (!is_hook_for_another_time(object)) continue;
    warnings.push_back({.severity = Severity::Warning,
                        .code = "hook-left-out",
                        .message = format("{} is left out, as it is a hook that an install does not run",
                                          to_string(object.key)),
                        .where = object.where,
                        .help = "if users of kubectl need it, publish it apart"});
  }
  std::erase_if(objects, is_hook_for_another_time);
  return warnings;
}

std::string prefix_for(std::string_view folder) {
  if (folder.empty()) return "";
  return shell_quoted(folder) + (folder.ends_with('/') ? "" : "/");
}

}  // namespace

Result<Split, Diagnostics> cut_for_kubectl(Objects objects, const Assumptions& assumptions,
                                           std::string_view folder) {
  Split result{.warnings = leave_out_other_hooks(objects)};
  const Subject subject{objects, assumptions};
  if (Diagnostics errors = obstacles_to_split(subject); !errors.empty()) return errors;
  const Objects originals = originals_of(subject, std::move(objects));

  std::vector<Stage> stages = stages_of(subject);
  const std::size_t digits = std::max<std::size_t>(2, std::to_string(stages.size()).size());
  std::vector<Part> parts;
  for (Stage& stage : stages) {
    StageText text = text_of(subject, originals, stage);
    append(result.warnings, std::move(text.warnings));
    parts.push_back({std::move(stage), format("{:0{}}.yaml", parts.size() + 1, digits), std::move(text)});
    result.files.push_back(manifest_file(subject, parts.back(), parts.size(), stages.size()));
  }

  const Script beside{subject, originals, parts, "\"$here\"/"};
  result.files.push_back(script_file("install.sh", "It installs the files beside it.", beside.install()));
  result.files.push_back(script_file("uninstall.sh",
                                     "It deletes CRDs and Namespaces too, and with them all that they hold.",
                                     beside.uninstall()));
  const Script from_outside{subject, originals, parts, prefix_for(folder)};
  result.install = from_outside.install();
  result.uninstall = from_outside.uninstall();
  return result;
}

}  // namespace keelson::check
