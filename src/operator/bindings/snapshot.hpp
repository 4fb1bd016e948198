#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "operator/hooks/hook.hpp"

// What one `kubernetes` binding knows of the cluster, and which changes to that are events. All pure.
namespace keelson::modules {

// What a hook is shown of one object, as JSON.
struct Item {
  std::shared_ptr<const std::string> object;  // Null unless the binding keeps objects.
  std::string filter_result;                  // Empty if it has no filter.
};

// "object":…,"filterResult":…
std::string members_of(const Item& item);

struct ObjectEvent {
  WatchEvent type = WatchEvent::Added;
  Item item;
  std::string uid;
};

using ObjectEvents = std::vector<ObjectEvent>;

// A namespace and a name. As a scope, an empty part stands for all.
struct ObjectName {
  std::string ns, name;
  auto operator<=>(const ObjectName&) const = default;
};

class Snapshot {
 public:
  // An object that has taken another's name is that one's deletion too.
  ObjectEvents put(const ObjectName& name, std::string uid, std::string version, Item item);

  // Without `last`, the event shows the object as it was last seen.
  ObjectEvents erase(const ObjectName& name, std::optional<Item> last = std::nullopt);

  // Whether it has this very version, which then need not be filtered again.
  bool has(const ObjectName& name, std::string_view version) const;

  // A listing of a scope begins by doubting all in it, confirms what it sees, and erases the rest.
  void doubt(const ObjectName& scope);
  void confirm(const ObjectName& name);
  ObjectEvents erase_doubted(const ObjectName& scope);

  // Appends a JSON list of the items, by namespace and name.
  void write(std::string& text) const;

 private:
  struct Entry {
    std::string uid, version;
    Item item;
    bool is_doubted = false;
  };

  std::vector<std::map<ObjectName, Entry>::iterator> within(const ObjectName& scope);

  std::map<ObjectName, Entry> entries_;
};

}  // namespace keelson::modules
