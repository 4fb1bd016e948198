#pragma once

#include <memory>
#include <vector>

#include "graph/graph.hpp"
#include "manifest/object.hpp"

namespace keelson::graph {

// Finds the operators among objects, which must outlive it. Their order is inferred once, when first needed.
class Operators {
 public:
  explicit Operators(const Objects& objects);
  ~Operators();

  // Which objects must keep running for instances of `crd` to be converted (if `for_conversion`) or released
  // from their finalizers (if `for_finalizers`): the operator's workloads, with all that they need. Sorted.
  std::vector<ObjectId> of(const Json& crd, bool for_conversion, bool for_finalizers);

 private:
  struct Order;

  const Objects& objects_;
  std::unique_ptr<Order> order_;
};

}  // namespace keelson::graph
