#pragma once

#include <map>
#include <memory>
#include <string_view>

#include "manifest/kind_advice.hpp"
#include "manifest/object.hpp"
#include "sources/charts/chart_contents.hpp"

namespace keelson::sources {

// Finds the values that would give a kind its CRD, or do away with the objects that need it.
class ChartAdvisor {
 public:
  ChartAdvisor(const ChartContents& chart, const FileTree& rendered) : chart_(chart), rendered_(rendered) {}

  // `text` is the template in `part` that made the object. Null if no value would help.
  std::shared_ptr<const KindAdvice> advice_for(const Object& object, const ChartPart& part,
                                               std::string_view text);

 private:
  const KindAdvice& ways_to_define(const GroupKind& kind);
  KindAdvice way_to_define(const ChartPart& part, const std::string& name, int line) const;
  bool is_off(const ChartPart& part) const;

  const ChartContents& chart_;
  const FileTree& rendered_;
  std::map<GroupKind, KindAdvice> definitions_;
};

}  // namespace keelson::sources
