#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "app/record/format.hpp"
#include "cluster/api.hpp"
#include "engine/webhooks/blocking_webhooks.hpp"
#include "ownership/app_id.hpp"

namespace keelson::app {

// The type of a record's first Secret, its head.
inline constexpr std::string_view kRecordType = "keelson.dev/record";

// Refuses a head of a newer format, or a damaged one.
Result<Index> read_index(const Json& head, const ownership::AppId& app);

// For a failed request on the Secrets of records in `ns`, or in all namespaces if that is empty.
Diagnostic explain_record_error(const cluster::Error& error, std::string_view doing, std::string_view ns);

enum class Saved {
  Yes,
  Superseded,  // Another run has written the record since it was loaded, and nothing has changed.
};

// An app's record in Secrets: a head that is updated in place, and parts that are named after their content.
// Parts are written before the head names them and removed after it has ceased to, so a record is never torn.
class Store {
 public:
  Store(cluster::Api& api, ownership::AppId app, engine::OnWebhookDown on_webhook_down = {})
      : api_(api), app_(std::move(app)), on_webhook_down_(std::move(on_webhook_down)) {}

  const ownership::AppId& app() const { return app_; }

  // None if the app has no record. With `salvage`, a damaged one gives whatever revisions can be read.
  Result<std::optional<Record>> load(bool salvage = false);

  // What the revision was applied from.
  Result<Input> input_of(const Revision& revision);
  Result<Objects> manifests(const Revision& revision);

  Result<Blob> put(const std::string& bytes);

  Result<Saved> save(const Record& record);

  // As save(), then removes the parts that nothing names. The lock must be held.
  Result<Saved> save_and_tidy(const Record& record);

  // What a kill leaves, the next call removes.
  Result<> erase();

 private:
  cluster::Target secret(std::string name) const;
  Json new_secret(const std::string& name, std::string_view type) const;
  Result<std::string> get(const Blob& blob);
  using Parts = std::map<std::string, Json>;  // By name: the metadata of each, if it was listed.
  std::optional<Parts> list_parts();
  Result<> remove(const Parts& parts);
  void add_parts(const Blob& blob, Parts& parts) const;

  template <class Request>
  auto persist(const Request& request, std::string_view doing) -> Result<decltype(request())>;

  cluster::Api& api_;
  ownership::AppId app_;
  engine::OnWebhookDown on_webhook_down_;
  Parts known_;  // Those that this run has seen named, or has written.
  Json head_;    // Its metadata; null if there is none.

  std::optional<Blob> inventory_;
};

}  // namespace keelson::app
