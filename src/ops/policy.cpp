#include "ops/policy.hpp"

#include "manifest/kinds.hpp"

namespace keelson::ops {
namespace {

template <class T>
Result<> parse_each(const std::vector<std::string>& texts, Result<T> (*parse)(std::string_view),
                    std::vector<T>& into) {
  for (const std::string& text : texts) {
    auto parsed = parse(text);
    if (!parsed) return parsed.error();
    into.push_back(std::move(*parsed));
  }
  return {};
}

}  // namespace

Result<engine::ApplyPolicy> apply_policy(const ApplyOptions& options,
                                         const std::optional<ownership::AppId>& app) {
  engine::ApplyPolicy policy{.force_conflicts = options.force_conflicts,
                             .wait = options.wait,
                             .fail_fast = options.fail_fast,
                             .prune = app && options.prune,
                             .never_downgrade_crds = options.never_downgrade_crds,
                             .skip_missing = options.skip_missing,
                             .permissions = permissions_of(app, options.overrides),
                             .expected_groups = options.expect_crds,
                             .accept_data_loss = options.accept_data_loss,
                             .suspend_webhooks = options.suspend_webhooks,
                             .hooks = {.enabled = !options.no_hooks},
                             .validate = options.validate,
                             .strict = options.strict};
  if (app) {
    policy.manager = app->manager();
    policy.label = app->label();
    policy.app_namespace = app->ns;
  }
  for (const Result<>& parsed :
       {parse_each(options.wait_for, health::parse_wait_for, policy.wait_for),
        parse_each(options.ignore_fields, ownership::parse_ignored_field, policy.ignored_fields),
        parse_each(options.replace, ObjectPattern::parse, policy.permissions.replace)}) {
    if (!parsed) return parsed.error();
  }
  return policy;
}

safety::Permissions permissions_of(std::optional<ownership::AppId> app, const Overrides& overrides) {
  return {std::move(app), overrides.delete_crds, overrides.delete_namespaces, overrides.delete_claims};
}

}  // namespace keelson::ops
