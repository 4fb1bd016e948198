#include "keelson/crd_changes.hpp"

#include "base/text.hpp"

namespace keelson {

std::string_view to_string(Risk risk) {
  switch (risk) {
    case Risk::Harmless: return "harmless";
    case Risk::MayReject: return "may-reject";
    case Risk::LosesData: return "loses-data";
  }
  return "";
}

std::string to_string(const CrdChange& change) {
  std::vector<std::string> parts{join(change.versions, ", "), change.path, change.message};
  std::erase(parts, "");
  return join(parts, ": ");
}

}  // namespace keelson
