#include "cli/flags/stack_flags.hpp"

#include <filesystem>
#include <memory>
#include <system_error>
#include <utility>
#include <variant>

#include "base/text.hpp"
#include "cli/parse/spelling.hpp"
#include "sources/stack.hpp"

namespace keelson::cli {
namespace {

// Empty if there is none.
std::string stack_here() {
  std::error_code ignored;
  return std::filesystem::exists(kStackFile, ignored) ? std::string{kStackFile} : "";
}

// Without a path, a stack that says nothing.
Result<sources::StackFile, Diagnostics> stack_at(const std::string& path, const std::string& environment) {
  if (!path.empty()) return sources::read_stack_file(path);
  if (environment.empty()) return sources::StackFile{};
  return Diagnostics{{.code = "no-such-environment",
                      .message = "--env chooses an environment of a stack, and no stack is read",
                      .help = "pass --stack FILE, or run it beside a keelson.yaml with no other input"}};
}

// The values of flags that a stack has a say in. Those that the command lacks are null.
class StackSettings {
 public:
  StackSettings(Command& command, AppName* app)
      : app_(app), context_(value_of(command, "--context")), cluster_id_(value_of(command, "--cluster-id")) {
    // `delete --name "$UNSET"` must not mean the app of ./keelson.yaml.
    for (Flag& flag : command.flags) {
      if (app != nullptr && (flag.name == "name" || flag.name == "stack")) flag.refuses_empty = true;
    }
  }

  Diagnostics take(const sources::StackFile& file, Inputs& inputs) const {
    const std::string environment = inputs.environment;
    const auto stack = file.in(environment);
    if (!stack) return stack.error();
    add_stack(inputs, *stack);
    if (app_ != nullptr && app_->name.empty()) app_->name = stack->name;
    if (app_ != nullptr && app_->ns.empty()) app_->ns = stack->ns;
    Diagnostics errors;
    const auto agree = [&](const char* flag, std::string* given, const std::string& wanted) {
      if (given == nullptr || wanted.empty()) return;
      if (given->empty()) *given = wanted;
      if (*given == wanted) return;
      errors.push_back(
          {.code = "contradicts-stack",
           .message = format("{} is {}, but {} says {}", flag, *given,
                             environment.empty() ? "the stack" : "environment " + environment, wanted),
           .where = {file.path},
           .help = format("leave out {}", flag)});
    };
    agree("--context", context_, stack->context);
    agree("--cluster-id", cluster_id_, stack->cluster_id);
    return errors;
  }

  Diagnostics take(const std::string& path, Inputs& inputs) const {
    const auto file = stack_at(path, inputs.environment);
    return file ? take(*file, inputs) : file.error();
  }

 private:
  static std::string* value_of(const Command& command, std::string_view spelling) {
    const Flag* flag = find_flag(command, spelling);
    return flag != nullptr ? std::get<std::string*>(flag->target) : nullptr;
  }

  AppName* app_;
  std::string *context_, *cluster_id_;
};

// A stack is read once, since it may come through a pipe.
std::string take_stack_path(Inputs& inputs) {
  return inputs.empty() ? stack_here() : std::exchange(inputs.stack, {});
}

}  // namespace

Flag stack_flag(std::string& path) {
  return {.name = "stack",
          .value_name = "FILE",
          .help = "A list of sources, as in keelson.yaml",
          .target = &path,
          .instead_of_two = "list all sources of the app in one stack"};
}

Flag environment_flag(std::string& environment) {
  return {.name = "env",
          .value_name = "ENVIRONMENT",
          .help = "One of the stack's environments",
          .target = &environment,
          .refuses_empty = true,
          .instead_of_two = "run the command once for each environment"};
}

Flag only_flag(std::vector<std::string>& components, std::string help) {
  return {.name = "only",
          .value_name = "COMPONENT",
          .help = std::move(help) + "; repeatable",
          .target = &components,
          .refuses_empty = true};
}

void default_to_stack(Command& command, Inputs& inputs, AppName& app) {
  command.fill_defaults = [&inputs, settings = StackSettings{command, &app}] {
    return settings.take(take_stack_path(inputs), inputs);
  };
}

void default_to_stack_environments(Command& command, Inputs& inputs, AppName& app, std::vector<Stack>& all) {
  command.fill_defaults = [&inputs, &all, settings = StackSettings{command, &app}] {
    const auto file = stack_at(take_stack_path(inputs), inputs.environment);
    if (!file) return file.error();
    if (!inputs.environment.empty() || file->environments.empty()) return settings.take(*file, inputs);
    all = file->environments;
    return Diagnostics{};
  };
}

void follow_given_stack(Command& command, Inputs& inputs) {
  command.fill_defaults = [&inputs, settings = StackSettings{command, nullptr}] {
    return settings.take(std::exchange(inputs.stack, {}), inputs);
  };
}

void default_to_stack_app(Command& command, AppName& app, Inputs* inputs) {
  const auto own = std::make_shared<Inputs>();
  if (inputs == nullptr) {
    command.add({stack_flag(own->stack), environment_flag(own->environment)});
    command.validate = [&app, rest = command.validate]() -> Result<> {
      if (app.name.empty()) return misuse("--name is required where there is no keelson.yaml");
      return rest ? rest() : Result<>{};
    };
  }
  command.fill_defaults = [own, inputs, &app, settings = StackSettings{command, &app}] {
    Inputs& given = inputs != nullptr ? *inputs : *own;
    const bool needs_none = given.empty() && !app.name.empty() && given.environment.empty();
    app.environment = given.environment;
    Inputs unread{.environment = given.environment};
    return settings.take(needs_none ? "" : take_stack_path(given), unread);
  };
}

}  // namespace keelson::cli
