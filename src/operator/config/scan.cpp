#include "operator/config/scan.hpp"

#include <sys/stat.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "base/text.hpp"

namespace keelson::modules {
namespace {

using FolderIds = std::vector<std::pair<dev_t, ino_t>>;

FileInfo info_of(const struct stat& status) {
  return {
      S_ISREG(status.st_mode) && (status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)) != 0,
      format("{} {} {}.{}", status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec)};
}

// `above` holds the folders that lead here, so that a link back to one of them is not followed.
void walk(Tree& tree, const std::string& folder, FolderIds& above) {
  std::error_code error;
  for (std::filesystem::directory_iterator next{tree.root / folder, error}, end; !error && next != end;
       next.increment(error)) {
    const std::string name = next->path().filename();
    if (name.starts_with('.')) continue;
    const std::string path = folder.empty() ? name : format("{}/{}", folder, name);
    struct stat status {};
    if (::stat(next->path().c_str(), &status) != 0) {
      // A broken link may have led to a module, or to its CRDs.
      tree.unreadable[path] = os::describe_errno(errno);
      tree.folders.insert(path);
    } else if (S_ISREG(status.st_mode)) {
      tree.files[path] = info_of(status);
    } else if (S_ISDIR(status.st_mode) && !includes(above, std::pair{status.st_dev, status.st_ino})) {
      tree.folders.insert(path);
      above.emplace_back(status.st_dev, status.st_ino);
      walk(tree, path, above);
      above.pop_back();
    }
  }
  if (error) tree.unreadable[folder] = os::describe_errno(error.value());
}

Result<Tree> scan_tree(const os::Path& root) {
  Tree tree{.root = root};
  FolderIds above;
  walk(tree, "", above);
  for (const char* essential : {"", "values.yaml"}) {
    const auto reason = tree.unreadable.find(essential);
    if (reason == tree.unreadable.end()) continue;
    return Diagnostic{.code = "unreadable-modules",
                      .message = format("cannot read {}: {}", (root / essential).string(), reason->second),
                      .where = {root}};
  }
  return tree;
}

}  // namespace

Result<Trees> scan(const std::vector<os::Path>& modules, const os::Path& global_hooks) {
  Trees trees;
  for (const os::Path& root : modules) {
    auto tree = scan_tree(root);
    if (!tree) return tree.error();
    trees.modules.push_back(std::move(*tree));
  }
  if (global_hooks.empty()) return trees;
  auto tree = scan_tree(global_hooks);
  if (!tree) return tree.error();
  trees.global_hooks = std::move(*tree);
  return trees;
}

}  // namespace keelson::modules
