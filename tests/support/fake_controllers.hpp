#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>

#include "support/fake_server.hpp"

namespace keelson::test::fake {

// What becomes of each new generation of an object.
struct Fate {
  std::optional<Duration> after = 0s;  // Empty for never.
  Json status;                         // Null for the kind's own healthy status.
};

// Who removes a finalizer, and how long that takes.
struct Finalizing {
  std::optional<ObjectKey> by;  // A workload, which must be serving.
  Duration after{};
};

// Stands in for the controller manager, the kubelet and operators. What is not scripted happens at once.
class Controllers {
 public:
  Controllers(Loop& loop, Store& store, Server& server)
      : loop_(loop), store_(store), server_(server), tasks_(loop) {}

  std::map<ObjectKey, Fate> fates;
  std::map<std::string, Finalizing> finalizers;
  bool makes_pods = false;

  // Reacts to every write that it has not seen, its own included.
  void catch_up();

  // Gives the object its healthy status now, if its kind has one.
  void make_ready(const ObjectKey& key);

 private:
  void react(const Revision& revision);
  void roll_out(const ObjectKey& key, const Json& object);
  void terminate(const ObjectKey& key, const Json& object);
  void collect_after(const ObjectKey& key, const Json& removed);
  void finish_emptying(const ObjectKey& container);
  void update_pod(const ObjectKey& deployment);
  void update_endpoints(const std::string& ns);
  void set_status(const ObjectKey& key, const Json& status);

  // Does `work` once `delay` has passed and `condition` holds.
  void schedule(Duration delay, const std::function<bool()>& condition, const std::function<void()>& work);

  Loop& loop_;
  Store& store_;
  Server& server_;
  std::size_t seen_ = 0;
  TaskGroup tasks_;
};

}  // namespace keelson::test::fake
