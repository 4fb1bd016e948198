#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dice.hpp"
#include "unit/ops/world.hpp"

namespace keelson::ops::world {

constexpr std::array<std::string_view, 2> kOperatedKinds{"Widget", "Gadget"};
constexpr std::array<std::string_view, 3> kHomes{"default", "east", "west"};
constexpr std::string_view kDependsOn = "config.kubernetes.io/depends-on";
constexpr std::string_view kWave = "argocd.argoproj.io/sync-wave";

enum class Flaw { NeverReady, Fails, Denied };

struct Culprit {
  ObjectKey object;
  Flaw flaw = Flaw::NeverReady;
};

// Two releases of a random app.
struct Scenario {
  std::array<Objects, 2> releases;
  std::map<std::string, std::string> operators;  // The namespace of each kind's.
  std::optional<Culprit> culprit;                // It fails every run that has it.
};

// Also scripts the server's controllers, which take their time over the objects and fail the culprit.
Scenario invent_scenario(Dice& dice, FakeCluster& server);

// Its kind comes from someone else.
Object rule_instance();
// Steps are ordered by their annotations, and may wait for anything.
bool is_step(const ObjectKey& key);
// The name that an app's objects share, or an operator's with its CRD and instances.
std::string part_of(const ObjectKey& key);
// As kDependsOn spells it.
std::string reference_to(const ObjectKey& key);

}  // namespace keelson::ops::world
