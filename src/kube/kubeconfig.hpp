#pragma once

#include <vector>

#include "keelson/connection.hpp"
#include "kube/target.hpp"

namespace keelson::kube {

struct Kubeconfig {
  os::Path path;  // Absolute: the paths inside are relative to it.
  Json content;
};

// Merges the files as kubectl does, the first to define something winning, and picks the context.
Result<Target> choose_target(const std::vector<Kubeconfig>& files, const Connection& connection,
                             const std::string& implied_namespace = "default");

// Whether a context is named at all, by the caller or by a file.
bool names_a_context(const std::vector<Kubeconfig>& files, const Connection& connection);

// Lays the caller's --as flags over what the configuration says.
Result<Impersonation> impersonate(Impersonation configured, const Connection& connection);

}  // namespace keelson::kube
