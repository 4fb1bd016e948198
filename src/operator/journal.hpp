#pragma once

#include <string>

#include "cluster/api.hpp"
#include "report/console.hpp"

namespace keelson::modules {

// One line of JSON: the time, the level, the message, then `fields`.
void write_log(const report::Stream& log, WallTime time, std::string_view level, std::string_view message,
               const JsonObject& fields = {});
void write_log(const report::Stream& log, WallTime time, const Diagnostic& diagnostic,
               JsonObject fields = {});

// "FILE:LINE: MESSAGE"
std::string one_line(const Diagnostic& diagnostic);

// The operator's log, and its Events, which are about its ConfigMap.
class Journal {
 public:
  Journal(const report::Stream& log, cluster::Api& api, std::string ns, std::string config_map)
      : log_(log), api_(api), ns_(std::move(ns)), config_map_(std::move(config_map)), sending_(api.loop()) {}

  void info(std::string_view message, const JsonObject& fields = {});
  void report(const Diagnostic& diagnostic, JsonObject fields = {});

  // Sent in the background. An Event that the server refuses is lost.
  void event(Severity severity, std::string_view reason, std::string_view message);

  // `kubectl describe` finds an object's Events by its UID.
  void set_subject_uid(std::string uid) { uid_ = std::move(uid); }

 private:
  const report::Stream& log_;
  cluster::Api& api_;
  std::string ns_, config_map_, uid_;
  TaskGroup sending_;
};

}  // namespace keelson::modules
