#include "ops/adopt.hpp"

#include <map>

#include "app/adopt/adoption.hpp"
#include "app/adopt/foreign_release.hpp"
#include "app/record/membership.hpp"
#include "app/record/open_app.hpp"
#include "base/encoding.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "cluster/discovery.hpp"
#include "cluster/get_many.hpp"
#include "engine/apply/write_errors.hpp"
#include "manifest/kinds.hpp"
#include "ownership/other_tools.hpp"
#include "schema/prepare.hpp"

namespace keelson::ops {
namespace {

Result<app::ForeignRelease> find_release(Installer installer, const app::ReleaseSearch& search) {
  switch (installer) {
    case Installer::ArgoCd: return app::find_argo_application(search);
    case Installer::Kapp: return app::find_kapp_app(search);
    case Installer::ApplySet: return app::find_apply_set(search);
    case Installer::Helm: break;
  }
  return app::find_helm_release(search);
}

class Adoption {
 public:
  Adoption(const Session& session, const ownership::AppId& app, const AdoptOptions& options)
      : run_(session.run), app_(run_, app, session.holder), options_(options) {}

  void run() {
    const bool adopted = run_.stage("reading the other tool's record", [this] { return find(); }) &&
                         (options_.dry_run || run_.stage("recording the app", [this] { return begin(); })) &&
                         run_.stage("marking the objects", [this] { return mark(); });
    if (adopted && !options_.dry_run) run_.stage("recording the app", [this] { return conclude(); });
    app_.unlock();
  }

 private:
  Result<> find() {
    auto served = cluster::discover(run_.api());
    if (!served) return served.error();
    served_ = std::move(*served);
    const std::size_t slash =
        options_.from == Installer::Helm ? options_.release.find('/') : std::string::npos;
    release_ns_ = slash == std::string::npos ? app_.id().ns : options_.release.substr(0, slash);
    release_name_ = options_.release.substr(slash + 1);
    auto found = find_release(options_.from, {run_.api(), served_, release_ns_, release_name_});
    if (!found) return found.error();
    release_ = std::move(*found);
    for (const Diagnostic& warning : release_.warnings) run_.note(warning);
    if (options_.retire && release_.records.empty()) {
      return Diagnostic{.code = "no-such-release",
                        .message = format("the record of {} was not found on this cluster", release_.title),
                        .help = "leave out --retire, then run `argocd app delete --cascade=false`"};
    }
    return look();
  }

  // Only what exists, and has not passed to another release since, is adopted.
  Result<> look() {
    std::map<ObjectKey, Object> kept;
    for (Object& manifest : release_.manifests) kept.emplace(manifest.key, std::move(manifest));
    std::vector<cluster::Lookup> lookups;
    lookups.reserve(release_.members.size());
    for (const ObjectKey& key : release_.members) {
      lookups.push_back({served_.find(key.group_kind()), key,
                         kept.contains(key) ? cluster::Detail::Metadata : cluster::Detail::Whole});
    }
    const auto live_objects = cluster::get_many(run_.api(), lookups);
    Objects manifests;
    for (std::size_t i = 0; i < lookups.size(); ++i) {
      const ObjectKey& key = lookups[i].key;
      const Json& live = live_objects[i].object;
      if (live_objects[i].error) return explain(*live_objects[i].error, "read " + to_string(key));
      const std::string release = ownership::helm_release_of(live);
      const bool has_moved = options_.from == Installer::Helm && !release.empty() &&
                             release != format("{}/{}", release_ns_, release_name_);
      if (live.is_null() || has_moved) {
        run_.act(key, Action::Skipped,
                 has_moved ? "it is now Helm release " + release + "'s" : "it does not exist");
      } else if (kept.contains(key)) {
        manifests.push_back(std::move(kept.at(key)));
      } else {
        manifests.push_back(make_object(app::installed_fields(live, app_.id().manager()), {release_.title}));
      }
    }
    adopted_ = schema::prepare(std::move(manifests), served_, release_ns_).objects;
    for (const Object& object : adopted_) {
      if (object.key == kinds::kSecret) run_.redactor().learn(object.body);
    }
    if (adopted_.empty())
      return Diagnostic{.code = "no-objects", .message = release_.title + " has no objects"};
    return {};
  }

  // An app that exists already grows by the adopted objects.
  Result<> begin() {
    if (auto locked = app_.acquire_lock(); !locked) return locked;
    if (auto loaded = app_.load(); !loaded) return loaded;
    record_ = app_.stored().value_or(app::Record{});
    auto latest = record_.latest() != nullptr ? app_.store().input_of(*record_.latest()) : Input{};
    if (!latest) return latest.error();
    if (latest->provenance.environment.empty()) latest->provenance.environment = options_.app.environment;
    auto input = app::with_adopted(record_, std::move(*latest), release_, adopted_);
    for (const Object& object : adopted_) {
      const auto [entry, is_new] = record_.inventory.try_emplace(object.key);
      if (is_new || entry->second.origin == ownership::Origin::Found)
        entry->second.origin = ownership::Origin::Adopted;
    }
    adds_revision_ = input.has_value();
    if (!input) return without_value(app_.save(record_));
    const auto blob = app_.store().put(app::encode_manifests(input->objects, input->provenance.sources));
    if (!blob) return blob.error();
    const std::string description = app::adoption_of(release_);
    app::add_revision(record_,
                      {.time = format_time(run_.loop().wall_time()),
                       .description = description,
                       .content = short_digest(description + blob->digest),
                       .objects = input->objects.size(),
                       .settings = record_.latest() != nullptr ? record_.latest()->settings : app::Settings{},
                       .manifests = *blob,
                       .sources = input->provenance.sources,
                       .environment = input->provenance.environment});
    return without_value(app_.save(record_));
  }

  Result<> mark() {
    run_.begin(adopted_.size());
    Result<> result;
    for_each_index(run_.loop(), adopted_.size(), [&](std::size_t i) {
      const ObjectKey& key = adopted_[i].key;
      const auto target = cluster::target_of(*served_.find(key.group_kind()), key);
      if (const auto owned =
              options_.dry_run ? app::Presence::Present : app::own(run_.api(), target, app_.id());
          !owned) {
        result = engine::explain_refusal(key, owned.error(), "adopt").diagnostic;
        return;
      }
      run_.act(key, Action::Adopted);
      run_.settle(key);
    });
    return result;
  }

  Result<> conclude() {
    if (adds_revision_) app::conclude_revision(record_, true);
    run_.outcome().revision = record_.latest()->number;
    if (const auto saved = app_.commit(record_); !saved) return saved.error();
    if (options_.retire) return app::retire(run_.api(), release_);
    run_.note(
        {.severity = Severity::Note,
         .code = "not-retired",
         .message = format("{} still has its record, so that tool can still change or delete these objects",
                           release_.title),
         .help = "run this again with --retire once you no longer need it"});
    return {};
  }

  engine::Run& run_;
  app::OpenApp app_;
  const AdoptOptions& options_;
  Catalog served_;
  std::string release_ns_, release_name_;
  app::ForeignRelease release_;
  Objects adopted_;
  app::Record record_;
  bool adds_revision_ = false;
};

}  // namespace

void adopt(const Session& session, const AdoptOptions& options) {
  const auto app = session.identify(options.app);
  if (!app) return session.run.fail(app.error());
  Adoption{session, *app, options}.run();
}

}  // namespace keelson::ops
