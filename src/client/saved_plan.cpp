#include "keelson/saved_plan.hpp"

#include <filesystem>
#include <utility>

#include "base/limits.hpp"
#include "client/plan_format.hpp"
#include "os/files.hpp"

namespace keelson {

SavedPlan::SavedPlan(Contents contents) : contents_(std::make_shared<const Contents>(std::move(contents))) {}

Result<SavedPlan> SavedPlan::read(const std::string& path) {
  os::Runtime runtime;
  const auto bytes = path == "-" ? os::read_standard_input(runtime, limits::kRecordBytes)
                                 : os::read_file(runtime, path, limits::kRecordBytes);
  if (!bytes) return bytes.error();
  auto contents = decode_plan(*bytes, path == "-" ? "<stdin>" : path);
  if (!contents) return contents.error();
  return SavedPlan{std::move(*contents)};
}

Result<> SavedPlan::write(const std::string& path) const {
  std::error_code absent;
  if (path == "-" || path.starts_with("/dev/") || is_other(std::filesystem::status(path, absent))) {
    return Diagnostic{
        .code = "bad-option", .message = "a plan holds Secrets, so it goes only to a file", .where = {path}};
  }
  return os::write_file(path, encode_plan(*contents_), os::Access::Private);
}

std::vector<Change> SavedPlan::changes() const {
  std::vector<Change> all;
  all.reserve(contents_->run.baseline.changes.size());
  for (const ops::ReviewedChange& reviewed : contents_->run.baseline.changes) all.push_back(reviewed.change);
  return all;
}

const Diff& SavedPlan::diff() const { return contents_->diff; }

const std::string& SavedPlan::context() const { return contents_->cluster.context; }

}  // namespace keelson
