#pragma once

#include <string>
#include <vector>

#include "base/text.hpp"

namespace keelson {

// What the chart that made an object has to say if the object's kind turns out to be missing.
struct KindAdvice {
  std::vector<std::string> notes;

  // Alternatives, each as helm's --set takes it: "a.enabled=true,b=false".
  std::vector<std::string> ways_to_define, ways_to_drop;

  void add(const KindAdvice& more) {
    for (const auto list : {&KindAdvice::notes, &KindAdvice::ways_to_define, &KindAdvice::ways_to_drop}) {
      for (const std::string& item : more.*list) {
        if (!includes(this->*list, item)) (this->*list).push_back(item);
      }
    }
  }
};

}  // namespace keelson
