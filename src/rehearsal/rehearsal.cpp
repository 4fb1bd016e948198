#include "rehearsal/rehearsal.hpp"

#include <iterator>

#include "base/text.hpp"
#include "client/state.hpp"
#include "cluster/discovery.hpp"
#include "cluster/get_many.hpp"
#include "cluster/resources.hpp"
#include "manifest/kinds.hpp"
#include "os/on_stop.hpp"
#include "rehearsal/leftovers.hpp"
#include "rehearsal/stubs.hpp"
#include "sandbox/sandbox.hpp"
#include "sources/load.hpp"

namespace keelson::rehearsal {
namespace {

const ownership::AppId kPrerequisites{"default", "rehearsal-prerequisites"};

std::string summary_of(const Outcome& outcome) {
  std::vector<std::string> counts;
  counts.reserve(outcome.actions.size());
  for (const auto& [action, count] : outcome.actions)
    counts.push_back(format("{} {}", count, to_string(action)));
  return join(counts, ", ");
}

class Rehearsal {
 public:
  Rehearsal(const Script& script, const std::string& kube_version, const Observers& observers)
      : script_(script),
        observers_(observers),
        options_(script.options),
        verdict_{.kube_version = kube_version} {
    if (options_.app.name.empty()) options_.app.name = "rehearsal";
    if (options_.app.ns.empty()) options_.app.ns = "default";
    control_ = {[this](const Event& event) { observe(event); }, observers.control.stop};
  }

  Verdict run() {
    stage("sandbox", [this] { start(); });
    if (!script_.prerequisites.empty()) stage("prerequisites", [this] { install_prerequisites(); });
    if (script_.earlier) stage("install earlier", [this] { apply(*script_.earlier); });
    stage(script_.earlier ? "upgrade" : "install", [this] { apply(script_.inputs); });
    stage("apply again", [this] { apply_again(); });
    stage("uninstall", [this] { uninstall(); });
    return std::move(verdict_);
  }

 private:
  Stage& current() { return verdict_.stages.back(); }

  void stage(std::string name, const Work& work) {
    const bool goes_on = verdict_.stages.empty() || current().state == Stage::State::Passed;
    verdict_.stages.push_back({std::move(name)});
    if (goes_on) {
      const Instant start = runtime_.loop().now();
      acts_.clear();
      control_.started = start;
      work();
      if (control_.stop.stop_requested())
        current().failures = {{{.code = "interrupted", .message = "interrupted"}}};
      current().elapsed = runtime_.loop().now() - start;
      current().state = current().failures.empty() ? Stage::State::Passed : Stage::State::Failed;
    }
    observers_.on_stage(current());
  }

  void observe(const Event& event) {
    if (const auto* acted = std::get_if<event::Acted>(&event)) {
      acts_.push_back(*acted);
      touched_.insert(acted->object);
    }
    if (observers_.control.observer) observers_.control.observer(event);
  }

  // These give false after noting a failure.
  bool check(const Outcome& outcome) {
    std::ranges::copy(outcome.failures, std::back_inserter(current().failures));
    current().summary = summary_of(outcome);
    return outcome.succeeded();
  }
  template <class T>
  bool check(const Result<T>& result) {
    if (!result) current().failures.push_back({result.error()});
    return result.has_value();
  }
  template <class T>
  bool check(const cluster::Reply<T>& reply) {
    return reply || check(Result<>{explain(reply.error(), "read the sandbox")});
  }
  bool check(const Result<Bundle, Diagnostics>& bundle) {
    for (const Diagnostic& found : bundle ? Diagnostics{} : bundle.error()) {
      if (found.severity == Severity::Error) current().failures.push_back({found});
    }
    return bundle.has_value();
  }

  void start() {
    sandbox::Options options{.kube_version = verdict_.kube_version, .on_progress = observers_.on_progress};
    // Read before the sandbox starts: a Pod must wait for a Secret whose Certificate is still to come.
    const auto bundle = load_in_time(script_.inputs, {options_.app, verdict_.kube_version, options_.timeout},
                                     control_.started);
    // A chart may render only against a cluster. If it is broken, its install will say so.
    if (!sources::may_have_charts(script_.inputs) && !check(bundle)) return;
    const Objects none;
    for (const Object& object : bundle ? bundle->contents().objects : none) {
      if (object.key != kinds::kCertificate) continue;
      options.issued_secrets.insert(kinds::kSecret.key(
          object.key.ns.empty() ? options_.app.ns : object.key.ns, text_at(object.body, "spec.secretName")));
    }
    Latch stopped{runtime_.loop()};
    const os::OnStop on_stop{runtime_, control_.stop, [&] { stopped.set(); }};
    Result<std::unique_ptr<sandbox::Sandbox>> started;
    const Work start_sandbox = [&] { started = sandbox::Sandbox::start(runtime_, options); };
    if (first_of(runtime_.loop(), {start_sandbox, [&] { stopped.wait(); }}) != 0 || !check(started)) return;
    sandbox_ = std::move(*started);
    verdict_.kube_version = sandbox_->programs().version;
    current().summary = "Kubernetes " + verdict_.kube_version;
    auto client = Client::connect(sandbox_->connection());
    auto connected = kube::connect(runtime_, sandbox_->connection());
    if (!check(client) || !check(connected)) return;
    client_ = std::move(*client);
    cluster_ = std::move(connected->cluster);
    api_.emplace(runtime_.loop(), *cluster_);
  }

  void install_prerequisites() {
    Bundle::Contents all;
    for (const Inputs& inputs : script_.prerequisites) {
      auto bundle = client_->load(inputs, {.timeout = options_.timeout}, control_);
      if (!check(bundle)) return;
      Provenance& provenance = bundle->contents().provenance;
      const std::size_t first_source = all.provenance.sources.size();
      std::ranges::move(provenance.sources, std::back_inserter(all.provenance.sources));
      all.provenance.is_partial = all.provenance.is_partial || provenance.is_partial;
      for (Object& object : bundle->contents().objects) {
        object.source.index += first_source;
        all.objects.push_back(std::move(object));
      }
    }
    Bundle bundle{std::move(all)};
    const ApplyOptions options{.app = {kPrerequisites.ns, kPrerequisites.name},
                               .timeout = options_.timeout,
                               .expect_crds = options_.expect_crds};
    if (stub(bundle, kPrerequisites.ns)) check(client_->apply(std::move(bundle), options, control_));
    touched_.clear();
  }

  bool stub(Bundle& bundle, const std::string& default_ns) {
    const auto served = cluster::discover(*api_);
    const auto listed = api_->list({.resource = cluster::resources::kNamespaces});
    if (!check(served) || !check(listed)) return false;
    std::set<std::string> namespaces;
    for (const Json& item : listed->items) namespaces.insert(key_of(item).name);
    Objects& objects = bundle.contents().objects;
    Stubs stubs = stubs_for(objects, *served, default_ns, namespaces, options_.expect_crds);
    std::erase_if(objects,
                  [&](const Object& object) { return stubs.unservable.contains(object.key.group_kind()); });
    std::ranges::copy(stubs.finalizers, std::back_inserter(finalizers_));
    for (std::string& claim : stubs.not_proven) {
      if (!includes(verdict_.not_proven, claim)) verdict_.not_proven.push_back(std::move(claim));
    }
    if (stubs.objects.empty()) return true;
    return check(
        client_->apply(Bundle{Bundle::Contents{std::move(stubs.objects)}}, {}, {.stop = control_.stop}));
  }

  // Read anew each time, since a chart may render differently once it is installed.
  bool apply(const Inputs& inputs) {
    auto bundle = client_->load(inputs, {.app = options_.app, .timeout = options_.timeout}, control_);
    return check(bundle) && stub(*bundle, options_.app.ns) &&
           check(client_->apply(std::move(*bundle), options_, control_));
  }

  void apply_again() {
    if (!apply(script_.inputs)) return;
    std::vector<std::string> changed;
    for (const event::Acted& acted : acts_) {
      if (acted.action != Action::Unchanged && acted.action != Action::Kept &&
          acted.action != Action::Skipped) {
        changed.push_back(format("{} was {}", to_string(acted.object), to_string(acted.action)));
      }
    }
    if (changed.empty()) return;
    current().failures.push_back(
        {{.code = "not-idempotent",
          .message = format("applying the same bundle again changed {}", count_of(changed.size(), "object")),
          .notes = {some_of(changed, 10)},
          .help = "look for lookups of what keeps changing, and for fields that a controller rewrites"}});
  }

  void uninstall() {
    const DeleteOptions options{
        .app = options_.app, .timeout = options_.timeout, .remove_finalizers = finalizers_};
    if (!check(client_->remove(options, control_))) return;
    const auto served = cluster::discover(*api_);
    const auto claims = api_->list({.resource = cluster::resources::kClaims});
    if (!check(served) || !check(claims)) return;
    std::set<std::string> with_claims;
    for (const Json& claim : claims->items) with_claims.insert(key_of(claim).ns);
    std::vector<cluster::Lookup> lookups;
    lookups.reserve(touched_.size());
    for (const ObjectKey& key : touched_)
      lookups.push_back({served->find(key.group_kind()), key, cluster::Detail::Whole});
    Objects leftovers;
    for (cluster::LiveObject& live : cluster::get_many(*api_, lookups)) {
      if (live.error && !check(cluster::Reply<>{*live.error})) return;
      if (live.is_present()) leftovers.push_back(make_object(std::move(live.object)));
    }
    judge(leftovers, unexpected_leftovers(leftovers, with_claims, kPrerequisites.manager()));
  }

  void judge(const Objects& leftovers, const std::vector<ObjectKey>& at_fault) {
    std::map<std::string, std::vector<std::string>> excused;
    Diagnostic left{.code = "left-behind",
                    .message = format("the uninstall left {}", count_of(at_fault.size(), "object"))};
    for (const Object& object : leftovers) {
      const auto acted = std::ranges::find(acts_, object.key, &event::Acted::object);
      const std::string why = acted == acts_.end()            ? "nothing deletes it"
                              : acted->action == Action::Kept ? acted->detail
                                                              : "it came back after it was deleted";
      if (includes(at_fault, object.key)) {
        left.notes.push_back(format("{}: {}", to_string(object.key), why));
      } else {
        excused[why].push_back(to_string(object.key));
      }
    }
    for (const auto& [why, names] : excused) verdict_.stayed.push_back(format("{}: {}", some_of(names), why));
    if (!at_fault.empty()) current().failures.push_back({std::move(left)});
  }

  const Script& script_;
  const Observers& observers_;
  ApplyOptions options_;
  Verdict verdict_;
  Control control_;
  std::vector<event::Acted> acts_;  // Of the current stage.
  std::set<ObjectKey> touched_;
  std::vector<std::string> finalizers_;
  os::Runtime runtime_;
  std::unique_ptr<sandbox::Sandbox> sandbox_;
  std::optional<Client> client_;
  std::unique_ptr<cluster::Cluster> cluster_;
  std::optional<cluster::Api> api_;
};

}  // namespace

bool Verdict::passed() const {
  return std::ranges::all_of(stages, [](const Stage& stage) { return stage.state == Stage::State::Passed; });
}

Verdict rehearse(const Script& script, const std::string& kube_version, const Observers& observers) {
  return Rehearsal{script, kube_version, observers}.run();
}

}  // namespace keelson::rehearsal
