#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "manifest/object.hpp"

namespace keelson::schema {

// An object on its way out of a removed API version, which it still names.
struct Conversion {
  Object object;
  std::vector<std::string> caveats;  // What will behave differently.
  std::string obstacle;              // Why it cannot be converted, if it cannot.
};

// One for each kind whose fields or defaults changed.
void convert_crd(Conversion& conversion);
void convert_webhooks(Conversion& conversion);
void convert_workload(Conversion& conversion);
void convert_ingress(Conversion& conversion);
void convert_disruption_budget(Conversion& conversion);
void convert_autoscaler(Conversion& conversion);
void convert_autoscaler_metrics(Conversion& conversion);
void convert_endpoint_slice(Conversion& conversion);
void convert_signing_request(Conversion& conversion);
void convert_access_review(Conversion& conversion);
void convert_priority_level(Conversion& conversion);

}  // namespace keelson::schema
