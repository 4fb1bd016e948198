// The life of a random app, from install to delete, among slow and failing controllers and in bad weather.
//
// KEELSON_SEEDS=FIRST-LAST chooses the seeds; KEELSON_SEEDS=N replays one, and prints its requests. For many
// seeds, configure with `--preset release -DKEELSON_OPTIMISE_TESTS=ON`.

#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>

#include "app/membership.hpp"
#include "base/text.hpp"
#include "manifest/kinds.hpp"
#include "support/fake_admission.hpp"
#include "weather.hpp"

namespace keelson::ops::world {
namespace {

constexpr std::array<std::string_view, 2> kOperatedKinds{"Widget", "Gadget"};

Json status_with(std::string_view condition) {
  return JsonObject{{"conditions", JsonArray(1, JsonObject{{"type", condition}, {"status", "True"}})}};
}

std::vector<ObjectKey> keys_of(const Objects& objects) {
  std::vector<ObjectKey> keys;
  keys.reserve(objects.size());
  for (const Object& object : objects) keys.push_back(object.key);
  return keys;
}

class Simulation {
 public:
  explicit Simulation(unsigned seed)
      : dice_(seed), world_(std::array{"default", "home", "east"}.at(dice_.below(3)), seed) {
    server_.round_trip = 2ms + dice_.up_to(100ms);
    server_.aggregated_discovery = dice_.percent(90);
    server_.inject = [this](const Call& call) {
      if (call.is_write()) check_preconditions(call);
      if (call.verb != Verb::Apply || call.key != culprit_ || call.key != kinds::kConfigMap) {
        return weather_.mishap_for(call);
      }
      return Mishap::status(403, R"(admission webhook "policy.test" denied the request: no)");
    };
    world_.timeout = 3min;
    invent_releases();
    script_controllers();
  }

  std::vector<std::string> play() {
    for (const Objects& release : releases_) {
      if (dice_.percent(25)) cut_short(release, applying(release));
      deploy(release, applying(release));
      if (dice_.percent(35)) add_foreign_object();
    }
    if (dice_.percent(15)) deploy(releases_.front(), world_.rollback(1, options_));
    if (dice_.percent(20)) cut_short({}, world_.remove());
    // What a delete kept is not in the record of the app's next life.
    if (!server_.has(record_)) kept_for_good_ = world_.members();
    if (dice_.percent(10)) deploy(releases_.front(), applying(releases_.front()));
    remove();
    return violations_;
  }

  void print_requests() const {
    for (const Call& call : server_.calls()) {
      std::cout << format("{:>9.3f} {} {} {}\n", std::chrono::duration<double>(call.at).count(), call.status,
                          call.request.method, call.request.path);
    }
  }

 private:
  std::string some_namespace() { return std::array{"default", "east", "west"}.at(dice_.below(3)); }

  // Each part is in some releases, and may change between them.
  void add_part(unsigned chance, const std::function<Objects(int release)>& make) {
    if (!dice_.percent(chance)) return;
    int version = 1;
    for (Objects& release : releases_) {
      if (dice_.percent(70)) release = joined({release, make(version)});
      if (dice_.percent(60)) ++version;
    }
  }

  void invent_releases() {
    for (Objects& release : releases_) release = {secret("default", "always")};
    for (const std::string_view name : {"web", "worker"}) {
      add_part(50, [&, ns = some_namespace()](int version) { return web_app(ns, name, version); });
    }
    add_part(30, [ns = some_namespace()](int version) {
      return Objects{with(job(ns, "setup"), "spec.template.spec.priority", version)};
    });
    add_part(15, [&](int) { return Objects{rule_}; });
    add_part(20, [ns = some_namespace()](int) { return Objects{claim(ns, "data")}; });
    add_part(40, [&, ns = some_namespace()](int version) {
      return Objects{crd("Note"), with(instance("Note", ns, "note"), "spec.release", version)};
    });
    for (const std::string_view kind : kOperatedKinds) {
      const std::string& ns = operators_[std::string{kind}] = some_namespace();
      attend_finalizers(server_, kind, ns, dice_.up_to(3s));
      add_part(40, [&](int version) {
        Objects part = operator_for(kind, ns, version);
        for (unsigned i = dice_.below(3); i > 0; --i) {
          part.push_back(finalized_instance(kind, i == 1 ? ns : "west", format("i{}", i), version));
        }
        return part;
      });
    }
    for (Objects& release : releases_) {
      for (const std::string_view ns : {"east", "west"}) {
        const auto is_in_it = [&](const Object& object) { return object.key.ns == ns; };
        if (std::ranges::any_of(release, is_in_it)) release.push_back(namespace_named(ns));
      }
      for (std::size_t i = release.size(); i > 1; --i) std::swap(release[i - 1], release[dice_.below(i)]);
    }
  }

  void script_controllers() {
    std::vector<ObjectKey> breakable;
    for (const Object& object : joined({releases_[0], releases_[1]})) {
      const ObjectKey& key = object.key;
      if (dice_.percent(70)) server_.ready_after(key, dice_.up_to(is_workload(key) ? 8s : 2s));
      if (key.kind == "Note") server_.status_after(key, dice_.up_to(5s), status_with("Ready"));
      if (is_workload(key) || key == kinds::kConfigMap) breakable.push_back(key);
    }
    if (breakable.empty() || !dice_.percent(20)) return;
    culprit_ = breakable[dice_.below(breakable.size())];
    if (*culprit_ == kinds::kDeployment) server_.never_ready(*culprit_);
    if (*culprit_ == kinds::kJob) server_.status_after(*culprit_, dice_.up_to(8s), status_with("Failed"));
  }

  void add_foreign_object() {
    const std::string ns = some_namespace(), name = format("theirs-{}", foreign_.size());
    const std::string_view kind = std::array{"Note", "Widget", "Gadget"}.at(dice_.below(3));
    Object object = server_.has(crd(kind).key) ? instance(kind, ns, name) : config_map(ns, name);
    // Controllers copy labels.
    if (dice_.percent(50)) object = with(object, "metadata.labels", JsonObject{{world_.app.label(), ""}});
    if (!server_.has(kinds::kNamespace.key("", ns))) return;
    server_.put(object);
    foreign_.push_back(object.key);
  }

  void require(bool holds, std::string_view what, const ObjectKey& subject) {
    if (!holds) violations_.push_back(format("{}: {}", to_string(subject), what));
  }

  // Whether the object is as the bundle under way wants it.
  bool is_applied(const ObjectKey& key) const {
    const auto manifest = std::ranges::find(bundle_, key, &Object::key);
    return manifest != bundle_.end() && has_fields_of(server_.get(key), manifest->body);
  }

  bool has_instances(std::string_view kind) const {
    return std::ranges::any_of(world_.members(), [&](const ObjectKey& key) { return key.kind == kind; });
  }

  void check_preconditions(const Call& call) {
    const ObjectKey key = call.verb == Verb::Apply ? key_of(call.body) : call.key;
    if (key == world_.lease() || key == kinds::kNamespace.key("", world_.app.ns)) return;
    require(!world_.lock_holder().empty(), "written without the lock", key);
    if (call.verb == Verb::Apply) check_apply(call, key);
    if (call.verb != Verb::Delete || !server_.has(key)) return;
    require(!includes(foreign_, key), "deleted, though it is foreign", key);
    const bool is_replaced = key == kinds::kJob && !is_applied(key);
    require(is_replaced || !includes(keys_of(bundle_), key), "deleted, though it is wanted", key);
    for (const auto& [kind, ns] : operators_) {
      const bool is_needed = key == crd(kind).key || (key.name == lowercase(kind) && key != kinds::kService &&
                                                      !is_webhook_configuration(key));
      require(!is_needed || !has_instances(kind), "deleted before the instances that need it", key);
    }
  }

  void check_apply(const Call& call, const ObjectKey& key) {
    require(call.resource.has_value(), "written before its CRD was established", key);
    const Json& home = server_.get(kinds::kNamespace.key("", key.ns));
    require(key.ns.empty() || (!home.is_null() && !is_terminating(home)), "written before its namespace",
            key);
    require(server_.has(record_), "written before the record", key);
    if (key == kinds::kDeployment) {
      require(is_applied(kinds::kConfigMap.key(key.ns, key.name)) &&
                  is_applied(kinds::kServiceAccount.key(key.ns, key.name)),
              "written before its ConfigMap and account", key);
    }
    if (key == kinds::kClusterRoleBinding) {
      require(is_applied(kinds::kClusterRole.key("", key.name)), "written before its role", key);
    }
    if (const auto ns = operators_.find(key.kind); ns != operators_.end()) {
      const ObjectKey backend = kinds::kDeployment.key(ns->second, lowercase(key.kind));
      require(is_applied(kinds::kValidatingWebhooks.key("", backend.name)) && is_applied(backend) &&
                  fake::is_serving(server_.get(backend)),
              "written before its webhook answered", key);
    }
  }

  void begin(Objects bundle) {
    world_.loop.sleep(Weather::kLongestLag);
    bundle_ = std::move(bundle);
    weather_.change();
  }

  // By a kill, or by Ctrl-C.
  void cut_short(const Objects& bundle, const Operation& operation) {
    begin(bundle);
    const bool is_interrupted = dice_.percent(40);
    const Operation interruptible = [&](const Session& session) {
      TaskGroup user{world_.loop};
      user.spawn([&] {
        world_.loop.sleep(dice_.up_to(dice_.percent(50) ? 1s : 10s));
        if (is_interrupted) session.run.interrupt();
      });
      operation(session);
    };
    world_.run_until(
        interruptible,
        [&](const Call& call) { return !is_interrupted && call.is_write() && dice_.percent(10); }, &weather_);
  }

  // Someone else supplies the kind Rule, a while into the first run that needs it.
  Operation applying(const Objects& bundle) {
    if (includes(keys_of(bundle), rule_.key) && !std::exchange(is_rule_promised_, true)) {
      others_.spawn([this] {
        world_.loop.sleep(dice_.up_to(20s));
        server_.put(crd("Rule"));
      });
    }
    return world_.apply(bundle, options_);
  }

  Report run(const Objects& bundle, const Operation& operation) {
    begin(bundle);
    Report report = world_.run(operation, &weather_);
    for (const ObjectKey& key : foreign_) {
      require(server_.has(key) && !is_terminating(server_.get(key)), "foreign, and lost", key);
    }
    return report;
  }

  void deploy(const Objects& bundle, const Operation& operation) {
    const Report report = run(bundle, operation);
    if (culprit_ && includes(keys_of(bundle), *culprit_)) return check_explanation(report);
    if (!report.succeeded()) return violations_.push_back("apply failed: " + report.trouble());
    for (std::string& found : world_.differences_from(bundle, excused(report))) {
      violations_.push_back(std::move(found));
    }
    if (!dice_.percent(25)) return;
    const std::size_t writes = server_.writes().size();
    if (!run(bundle, applying(bundle)).succeeded() || server_.writes().size() != writes) {
      violations_.emplace_back("a second run did not just succeed without writing");
    }
  }

  void check_explanation(const Report& report) {
    const std::string code = *culprit_ == kinds::kJob          ? "unhealthy"
                             : *culprit_ == kinds::kDeployment ? "timeout"
                                                               : "denied";
    const bool is_true = report.failures.size() == 1 && report.failures[0].object == culprit_ &&
                         report.failures[0].diagnostic.code == code;
    require(is_true, "it alone is to blame, but the run said: " + report.trouble(), *culprit_);
    if (!is_true) return;
    require(report.done + 1 + report.failures[0].blocked.size() == report.total,
            "some objects are neither done nor said to be blocked by it", *culprit_);
  }

  // What the run said it kept, if there is data for whose sake it may have.
  std::set<ObjectKey> excused(const Report& report) const {
    std::set<ObjectKey> kept = report.objects(Action::Kept);
    kept.insert(kept_for_good_.begin(), kept_for_good_.end());
    const auto holds_data = [&](const ObjectKey& key) {
      const auto is_inside = [&](const ObjectKey& data) {
        return key == kinds::kNamespace ? data.ns == key.name : crd(data.kind).key == key;
      };
      const auto is_claim_inside = [&](const ObjectKey& other) {
        return other == kinds::kClaim && is_inside(other);
      };
      return key == kinds::kClaim || std::ranges::any_of(foreign_, is_inside) ||
             std::ranges::any_of(server_.keys(), is_claim_inside);
    };
    std::erase_if(kept, std::not_fn(holds_data));
    return kept;
  }

  void remove() {
    const Report report = run({}, world_.remove());
    if (!report.succeeded()) return violations_.push_back("delete failed: " + report.trouble());
    const std::set<ObjectKey> kept = excused(report);
    for (const ObjectKey& key : world_.members()) require(kept.contains(key), "left behind", key);
    for (const ObjectKey& key : server_.keys()) {
      require(!key.name.starts_with(world_.app.record_name()), "left behind", key);
    }
  }

  Dice dice_;
  World world_;
  FakeCluster& server_ = world_.server;
  Weather weather_{world_, dice_};
  std::array<Objects, 2> releases_;
  std::map<std::string, std::string> operators_;  // The namespace of each kind's.
  std::optional<ObjectKey> culprit_;              // It never gets ready, fails, or is denied.
  std::vector<ObjectKey> foreign_;
  std::set<ObjectKey> kept_for_good_;
  ObjectKey record_ = kinds::kSecret.key(world_.app.ns, world_.app.record_name());
  Objects bundle_;  // What the run under way wants.
  std::vector<std::string> violations_;
  ApplyOptions options_{
      .wait_for = {"note:condition=Ready"}, .replace = {"job"}, .expect_crds = {"example.com"}};
  Object rule_ = instance("Rule", "default", "rule");
  bool is_rule_promised_ = false;
  TaskGroup others_{world_.loop};
};

TEST(Simulated, EveryRunKeepsOrderSparesOthersAndEndsInSuccessOrTheTruth) {
  const char* chosen = std::getenv("KEELSON_SEEDS");
  const auto range = split(chosen != nullptr ? chosen : "1-100", '-');
  ASSERT_TRUE(!range.empty() && parse_integer(range.front()) && parse_integer(range.back()))
      << "KEELSON_SEEDS must be N or FIRST-LAST";
  int failed = 0;
  for (auto seed = *parse_integer(range.front()); seed <= *parse_integer(range.back()) && failed < 10;
       ++seed) {
    Simulation simulation{static_cast<unsigned>(seed)};
    std::vector<std::string> violations;
    EXPECT_NO_THROW(violations = simulation.play()) << "KEELSON_SEEDS=" << seed;
    if (range.size() == 1) simulation.print_requests();
    if (violations.empty()) continue;
    ++failed;
    ADD_FAILURE() << "KEELSON_SEEDS=" << seed << ": " << some_of(violations, 4);
  }
}

}  // namespace
}  // namespace keelson::ops::world
