#include "cli/flags/stack_flags.hpp"

#include <algorithm>
#include <filesystem>
#include <memory>
#include <system_error>
#include <utility>
#include <variant>

#include "base/text.hpp"
#include "cli/parse/spelling.hpp"
#include "sources/stack/stack.hpp"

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

Result<StackValues, Diagnostics> with_stack(const sources::StackFile& file, StackValues values) {
  const std::string environment = values.inputs.environment;
  const auto stack = file.in(environment);
  if (!stack) return stack.error();
  add_stack(values.inputs, *stack);
  if (values.app.name.empty()) values.app.name = stack->name;
  if (values.app.ns.empty()) values.app.ns = stack->ns;
  if (!values.max_prune) values.max_prune = stack->max_prune;
  values.app.environment = environment;
  Diagnostics errors;
  const auto agree = [&](const char* flag, std::string& given, const std::string& wanted) {
    if (given.empty()) given = wanted;
    if (wanted.empty() || given == wanted) return;
    errors.push_back(
        {.code = "contradicts-stack",
         .message = format("{} is {}, but {} says {}", flag, given,
                           environment.empty() ? "the stack" : "environment " + environment, wanted),
         .where = {file.path},
         .help = format("leave out {}", flag)});
  };
  agree("--context", values.context, stack->context);
  agree("--cluster-id", values.cluster_id, stack->cluster_id);
  if (!errors.empty()) return errors;
  return values;
}

// Where a command keeps those values. What it lacks is null.
class StackSettings {
 public:
  StackSettings(Command& command, AppName* app)
      : app_(app),
        context_(target_of<std::string>(command, "--context")),
        cluster_id_(target_of<std::string>(command, "--cluster-id")),
        max_prune_(target_of<std::optional<int>>(command, "--max-prune")) {
    // `delete --name "$UNSET"` must not mean the app of ./keelson.yaml.
    for (Flag& flag : command.flags) {
      if (app != nullptr && (flag.name == "name" || flag.name == "stack")) flag.refuses_empty = true;
    }
  }

  StackValues given(const Inputs& inputs) const {
    const auto get = []<class T>(const T* place) { return place != nullptr ? *place : T{}; };
    return {inputs, get(app_), get(context_), get(cluster_id_), get(max_prune_)};
  }

  Diagnostics take(const sources::StackFile& file, Inputs& inputs) const {
    const auto values = with_stack(file, given(inputs));
    if (!values) return values.error();
    const auto set = [](auto* place, const auto& value) {
      if (place != nullptr) *place = value;
    };
    inputs = values->inputs;
    set(app_, values->app);
    set(context_, values->context);
    set(cluster_id_, values->cluster_id);
    set(max_prune_, values->max_prune);
    return {};
  }

  Diagnostics take(const std::string& path, Inputs& inputs) const {
    const auto file = stack_at(path, inputs.environment);
    return file ? take(*file, inputs) : file.error();
  }

 private:
  template <class T>
  static T* target_of(const Command& command, std::string_view spelling) {
    const Flag* flag = find_flag(command, spelling);
    return flag != nullptr ? std::get<T*>(flag->target) : nullptr;
  }

  AppName* app_;
  std::string *context_, *cluster_id_;
  std::optional<int>* max_prune_;
};

// A stack is read once, since it may come through a pipe.
std::string take_stack_path(Inputs& inputs, const NeedsNoStack& needs_none = {}) {
  if (inputs.empty() && inputs.environment.empty() && needs_none && needs_none()) return "";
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

void default_to_stack(Command& command, Inputs& inputs, AppName& app, NeedsNoStack needs_none) {
  command.fill_defaults = [&inputs, needs = std::move(needs_none), settings = StackSettings{command, &app}] {
    return settings.take(take_stack_path(inputs, needs), inputs);
  };
}

void default_to_stack_in_order(Command& command, Inputs& inputs, AppName& app, std::vector<StackValues>& each,
                               NeedsNoStack needs_none) {
  const auto names = std::make_shared<std::vector<std::string>>();
  Flag& flag = *std::ranges::find(command.flags, "env", &Flag::name);
  flag.help += "; repeatable, to go through several in order";
  flag.target = names.get();
  flag.instead_of_two.clear();
  command.fill_defaults = [&inputs, &each, names, needs = std::move(needs_none),
                           settings = StackSettings{command, &app}] {
    names->erase(std::unique(names->begin(), names->end()), names->end());
    if (!names->empty()) inputs.environment = names->front();
    const auto file = stack_at(take_stack_path(inputs, needs), inputs.environment);
    if (!file) return file.error();
    for (const std::string& name : names->size() > 1 ? *names : std::vector<std::string>{}) {
      StackValues given = settings.given(inputs);
      given.inputs.environment = name;
      auto values = with_stack(*file, std::move(given));
      if (!values) return values.error();
      each.push_back(std::move(*values));
    }
    return settings.take(*file, inputs);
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

void default_to_stack_app(Command& command, AppName& app, Inputs* inputs, NeedsNoStack needs_none) {
  const auto own = std::make_shared<Inputs>();
  if (inputs == nullptr) {
    command.add({stack_flag(own->stack), environment_flag(own->environment)});
    command.validate = [&app, needs_none, rest = command.validate]() -> Result<> {
      if (app.name.empty() && !(needs_none && needs_none()))
        return misuse("--name is required where there is no keelson.yaml");
      return rest ? rest() : Result<>{};
    };
  }
  command.fill_defaults = [own, inputs, &app, needs = std::move(needs_none),
                           settings = StackSettings{command, &app}] {
    Inputs& given = inputs != nullptr ? *inputs : *own;
    Inputs unread{.environment = given.environment};
    return settings.take(take_stack_path(given, [&] { return !app.name.empty() || (needs && needs()); }),
                         unread);
  };
}

void take_app_from_given_stack(Command& command, AppName& app) {
  const auto own = std::make_shared<Inputs>();
  command.add({stack_flag(own->stack), environment_flag(own->environment)});
  command.fill_defaults = [own, settings = StackSettings{command, &app}] {
    if (own->stack.empty() && own->environment.empty()) return Diagnostics{};
    return settings.take(take_stack_path(*own), *own);
  };
}

}  // namespace keelson::cli
