#include "operator/bindings/snapshot.hpp"

namespace keelson::modules {

std::string members_of(const Item& item) {
  std::string text = item.object ? R"("object":)" + *item.object : "";
  if (item.filter_result.empty()) return text;
  return text.append(item.object ? "," : "").append(R"("filterResult":)").append(item.filter_result);
}

ObjectEvents Snapshot::put(const ObjectName& name, std::string uid, std::string version, Item item) {
  ObjectEvents events;
  const auto [place, is_new] = entries_.try_emplace(name);
  const Entry& before = place->second;
  if (is_new || before.uid != uid) {
    if (!is_new) events.push_back({WatchEvent::Deleted, before.item, before.uid});
    events.push_back({WatchEvent::Added, item, uid});
  } else if (item.filter_result.empty() ? before.version != version
                                        : before.item.filter_result != item.filter_result) {
    events.push_back({WatchEvent::Modified, item, uid});
  }
  place->second = {std::move(uid), std::move(version), std::move(item)};
  return events;
}

ObjectEvents Snapshot::erase(const ObjectName& name, std::optional<Item> last) {
  auto erased = entries_.extract(name);
  if (!erased) return {};
  Entry& entry = erased.mapped();
  return {{WatchEvent::Deleted, std::move(last).value_or(std::move(entry.item)), std::move(entry.uid)}};
}

bool Snapshot::has(const ObjectName& name, std::string_view version) const {
  const auto found = entries_.find(name);
  return found != entries_.end() && !version.empty() && found->second.version == version;
}

void Snapshot::doubt(const ObjectName& scope) {
  for (const auto& entry : within(scope)) entry->second.is_doubted = true;
}

void Snapshot::confirm(const ObjectName& name) {
  if (const auto found = entries_.find(name); found != entries_.end()) found->second.is_doubted = false;
}

ObjectEvents Snapshot::erase_doubted(const ObjectName& scope) {
  ObjectEvents events;
  for (const auto& entry : within(scope)) {
    if (!entry->second.is_doubted) continue;
    events.push_back({WatchEvent::Deleted, std::move(entry->second.item), std::move(entry->second.uid)});
    entries_.erase(entry);
  }
  return events;
}

void Snapshot::write(std::string& text) const {
  text += '[';
  for (const auto& [name, entry] : entries_) {
    text.append(text.back() == '[' ? "{" : ",{").append(members_of(entry.item)).append("}");
  }
  text += ']';
}

std::vector<std::map<ObjectName, Snapshot::Entry>::iterator> Snapshot::within(const ObjectName& scope) {
  std::vector<std::map<ObjectName, Entry>::iterator> found;
  for (auto entry = entries_.lower_bound({scope.ns, ""});
       entry != entries_.end() && (scope.ns.empty() || entry->first.ns == scope.ns); ++entry) {
    if (scope.name.empty() || entry->first.name == scope.name) found.push_back(entry);
  }
  return found;
}

}  // namespace keelson::modules
