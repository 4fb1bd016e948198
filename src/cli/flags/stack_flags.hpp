#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cli/parse/command.hpp"
#include "keelson/options.hpp"
#include "keelson/stack.hpp"

// How a command takes what its flags leave out from a stack.
namespace keelson::cli {

Flag stack_flag(std::string& path);
Flag environment_flag(std::string& environment);
Flag only_flag(std::vector<std::string>& components, std::string help);

// What a stack has a say in.
struct StackValues {
  Inputs inputs;
  AppName app;
  std::string context, cluster_id;
  std::optional<int> max_prune;
};

// Whether the other flags say all that the command needs. ./keelson.yaml is then read only for --env.
using NeedsNoStack = std::function<bool()>;

// Call one of these once the command has its flags. A stack gives `app` its name and namespace where flags
// did not. It also fills in the command's --max-prune, and its --context and --cluster-id, which may not
// contradict it.
//
// For a command that reads inputs: with none given, it takes ./keelson.yaml.
void default_to_stack(Command& command, Inputs& inputs, AppName& app, NeedsNoStack needs_none = {});

// The same; but --env may be repeated. If it is, `each` gets the values for each in turn.
void default_to_stack_in_order(Command& command, Inputs& inputs, AppName& app, std::vector<StackValues>& each,
                               NeedsNoStack needs_none);

// The same; but if the stack has environments and --env chooses none, they go to `all`, and not into
// `inputs`.
void default_to_stack_environments(Command& command, Inputs& inputs, AppName& app, std::vector<Stack>& all);

// For a command that is about no app, and reads a stack only if --stack names it.
void follow_given_stack(Command& command, Inputs& inputs);

// For a command that needs only an app. It takes that of --stack or, given --env or no name, of
// ./keelson.yaml, whose sources it leaves unread. Without `inputs`, the command gains --stack and --env.
void default_to_stack_app(Command& command, AppName& app, Inputs* inputs = nullptr,
                          NeedsNoStack needs_none = {});

// For a command that can name its app without a stack. It gains --stack and --env, and reads no stack
// unasked.
void take_app_from_given_stack(Command& command, AppName& app);

}  // namespace keelson::cli
