#include "app/record/open_app.hpp"

#include "app/record/membership.hpp"

namespace keelson::app {

OpenApp::OpenApp(engine::Run& run, const ownership::AppId& id, const Holder& holder)
    : run_(run),
      blocking_{.manager = id.manager()},
      store_(run.api(), id, on_webhook_down()),
      lock_(run, id, holder) {}

Result<> OpenApp::load(bool salvage) {
  auto loaded = store_.load(salvage);
  if (!loaded) return loaded.error();
  stored_ = std::move(*loaded);
  return {};
}

Result<> OpenApp::load_and_lock(bool salvage) {
  if (auto loaded = load(salvage); !loaded || !can_be_locked(run_.api(), id())) return loaded;
  if (auto locked = acquire_lock(); !locked && !lock_.namespace_is_gone()) return locked;
  return load(salvage);
}

Result<Record> OpenApp::members(const Catalog& served, bool search) {
  Record record = stored_.value_or(Record{});
  const auto warnings = search ? rebuild(run_.api(), served, id(), record) : Diagnostics{};
  if (!warnings) return warnings.error();
  for (const Diagnostic& warning : *warnings) run_.note(warning);
  settle_scopes(record, served);
  return record;
}

Result<Saved> OpenApp::lock_unless_superseded() {
  if (lock_.is_held()) return Saved::Yes;
  if (auto locked = acquire_lock(); !locked) return locked.error();
  auto saved = store_.save(stored_.value_or(Record{}));
  if (saved != Saved::Yes) lock_.release();
  return saved;
}

Result<Saved> OpenApp::save(const Record& record) {
  auto saved = store_.save(record);
  if (saved == Saved::Yes) stored_ = record;
  return saved;
}

Result<Saved> OpenApp::commit(const Record& record) {
  auto saved = lock_unless_superseded();
  if (saved == Saved::Yes) saved = store_.save_and_tidy(record);
  if (saved) stored_ = record;
  return saved;
}

void OpenApp::unlock() {
  if (lock_.is_held()) run_.clean_up([this] { lock_.release(); });
}

}  // namespace keelson::app
