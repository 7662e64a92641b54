// The access check of "Isolation" in docs/mechanisms.md.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "mmu_types.hpp"

namespace reference {

// `grants` is oldest first.
inline bool allowed(const std::vector<Grant>& grants, const Request& request) {
  static const std::map<std::string, std::string> any_of{
      {"load", "r"}, {"store", "w"}, {"atomic", "a"}, {"translate", "rwa"}};
  std::string rights;
  for (const Grant& grant : grants) {
    if (grant.tenant == request.tenant && grant.npa <= request.npa && request.npa < grant.npa + grant.bytes &&
        (!grant.source || *grant.source == request.source)) {
      rights = grant.rights;
    }
  }
  return rights.find_first_of(any_of.at(request.op)) != std::string::npos;
}

}  // namespace reference
