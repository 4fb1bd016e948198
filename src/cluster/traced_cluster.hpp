#pragma once

#include "base/loop.hpp"
#include "cluster/cluster.hpp"
#include "keelson/timing.hpp"

namespace keelson::cluster {

// Passes everything on to another cluster, and tells the tracer of each request: never of a body or a header.
class TracedCluster final : public Cluster {
 public:
  TracedCluster(Loop& loop, Cluster& inner, Tracer tracer)
      : loop_(loop), inner_(inner), tracer_(std::move(tracer)) {}

  std::string address() const override { return inner_.address(); }
  Exchange send(const Request& request) override;
  Exchange stream(const Request& request, const std::function<bool(std::string_view)>& on_line) override;

 private:
  Exchange traced(Span::Kind kind, const Request& request, const std::function<Exchange()>& exchange);

  Loop& loop_;
  Cluster& inner_;
  Tracer tracer_;
};

}  // namespace keelson::cluster
