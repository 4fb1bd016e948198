#include "ops/test.hpp"

#include "base/text.hpp"
#include "manifest/kinds.hpp"
#include "ops/components.hpp"
#include "ops/hooks.hpp"
#include "schema/built_in.hpp"
#include "schema/prepare.hpp"

namespace keelson::ops {
namespace {

HookRun tests_of(engine::Run& run, const std::vector<SourceInfo>& sources) {
  const Catalog built_in = schema::built_in_catalog();
  Objects tests;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    for (const Json& body : sources[i].details.tests) {
      Object& test = tests.emplace_back(make_object(body, {sources[i].location}));
      test.source = {i};
      schema::settle_namespace(test, built_in, sources[i].chart ? sources[i].chart->ns : "");
    }
  }
  if (tests.empty())
    run.note({.severity = Severity::Note, .code = "no-tests", .message = "no chart has tests"});
  return {tests, Operation::Test, Phase::After};
}

// A test may well print what it has read from the app's Secrets.
Result<std::vector<SourceInfo>> read_sources(engine::Run& run, app::OpenApp& app,
                                             const std::vector<std::string>& only) {
  if (auto locked = app.load_and_lock(false); !locked) return locked.error();
  if (!app.stored() || app.stored()->latest() == nullptr) return no_such_app(app.id());
  auto input = app.store().input_of(*app.stored()->latest());
  if (!input) return input.error();
  for (const Object& object : input->objects) {
    if (object.key == kinds::kSecret) run.redactor().learn(object.body);
  }
  std::vector<SourceInfo>& sources = input->provenance.sources;
  mask_decrypted(run, sources);
  if (auto known = check_component_names(only, sources); !known) return known.error();
  std::erase_if(sources,
                [&](const SourceInfo& source) { return !only.empty() && !includes(only, source.name); });
  return std::move(sources);
}

}  // namespace

bool run_tests(const Session& session, app::OpenApp& app, app::Record& record,
               const std::vector<SourceInfo>& sources) {
  engine::Run& run = session.run;
  HookRun tests = tests_of(run, sources);
  if (tests.empty()) return true;
  const auto enter = [&]() -> Result<> {
    if (auto locked = app.lock().is_held() ? Result<>{} : app.acquire_lock(); !locked) return locked;
    // They are no part of the bundle, so the next apply takes away what they leave.
    for (const Object& test : tests.hooks()) {
      if (!record.inventory.contains(test.key)) record.retired.insert(test.key);
    }
    return tests.enter_in(record, app);
  };
  return run.stage("updating the app's record", enter) && tests.run(session, app.id().ns, app.id());
}

bool run_tests(const Session& session, const std::string& ns, const std::vector<SourceInfo>& sources) {
  return tests_of(session.run, sources).run(session, ns, std::nullopt);
}

void test(const Session& session, const TestOptions& options) {
  const auto id = session.identify(options.app);
  if (!id) return session.run.fail(id.error());
  app::OpenApp app{session.run, *id, session.holder};
  Result<std::vector<SourceInfo>> sources;
  if (session.run.stage("reading the app's record", [&] {
        return without_value(sources = read_sources(session.run, app, options.only));
      })) {
    app::Record record = *app.stored();
    run_tests(session, app, record, *sources);
  }
  app.unlock();
}

}  // namespace keelson::ops
