#include <string>
#include <string_view>

#include "report/json_forms.hpp"
#include "report/plan.hpp"

namespace keelson::report {
namespace {

constexpr std::string_view kPageHead =
#include "plan_page.html.inc"
    ;

constexpr std::string_view kPageScript =
#include "plan_page.js.inc"
    ;

}  // namespace

std::string html_of(const Plan& plan) {
  JsonObject data = json_of(plan);
  JsonArray& changes = data["changes"].as_array();
  for (std::size_t i = 0; i < changes.size(); ++i) changes[i].as_object()["verb"] = verb_of(plan.changes[i]);

  std::string page{kPageHead};
  page += R"(<script type="application/json" id="plan">)";
  // Without a "<", nothing in the data can end the element.
  for (const char c : json_line(data)) {
    if (c == '<') {
      page += "\\u003c";
    } else {
      page += c;
    }
  }
  page += "</script>\n<script>\n";
  page += kPageScript;
  return page + "</script>\n";
}

}  // namespace keelson::report
