#pragma once

#include <optional>
#include <vector>

#include "check/subject.hpp"
#include "keelson/check.hpp"

// The families of findings, one file each.
namespace keelson::check {

// These two read objects as they were written, since preparing mends what they look for.
Diagnostics check_api_versions(const Objects& written, schema::KubeVersion version);
Diagnostics check_kubectl_input(const Objects& written);

Diagnostics check_instances(const Subject& subject);
Diagnostics check_kubectl_order(const Subject& subject);
Diagnostics check_webhooks(const Subject& subject);
Diagnostics check_references(const Subject& subject);

// An object that others name, and that the bundle neither has nor is likely to make.
struct Lack {
  ObjectKey target;
  ObjectIds users;
  std::string field;  // Of the first user.
};

// Prerequisites are not consulted.
std::vector<Lack> lacks_of(const Subject& subject);
std::vector<Need> needs_of(const Subject& subject);

// Marks the needs that `earlier` lacks, and gives a note for each.
Diagnostics mark_new_needs(std::vector<Need>& needs, const std::vector<Need>& earlier);

}  // namespace keelson::check
