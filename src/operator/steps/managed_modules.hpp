#pragma once

#include "operator/context.hpp"
#include "operator/steps/work.hpp"

// The operator's only stored state: a ConfigMap with a key for each module that it has begun to install.
namespace keelson::modules {

Result<ManagedModules> load_managed_modules(const Context& context);

// Call it before the first write to the module's app. It refuses an app that somebody else has made.
Result<> manage_module(const Context& context, ManagedModules& managed, const std::string& module,
                       ManagedModule record);

Result<> release_module(const Context& context, ManagedModules& managed, const std::string& module);

}  // namespace keelson::modules
