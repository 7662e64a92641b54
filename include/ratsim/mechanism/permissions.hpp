#pragma once

#include <cstdint>
#include <iterator>
#include <map>
#include <utility>

#include "ratsim/core/detail/checks.hpp"
#include "ratsim/core/grant.hpp"
#include "ratsim/mmu/request.hpp"

namespace ratsim {

/// What each importer may do. Nothing is allowed until it is granted.
class Permissions {
 public:
  void add(const Grant& grant) {
    if (grant.bytes == 0_B) {
      throw InputError("a grant needs at least one byte");
    }
    detail::check_npa_range(grant.npa, grant.bytes);
    detail::check_gpu(grant.source.value_or(0), max_gpus);
    Boundaries& boundaries = boundaries_[{grant.tenant, grant.source.value_or(everyone)}];
    const Npa end = grant.npa + grant.bytes;
    const auto after = boundaries.insert_or_assign(end, in_force(boundaries, end)).first;
    boundaries.erase(boundaries.lower_bound(grant.npa), after);
    boundaries.emplace_hint(after, grant.npa, NumberedRights{++count_, grant.rights});
  }

  [[nodiscard]] bool allow(const Request& request) const {
    const NumberedRights own = last_for(request, request.source);
    const NumberedRights common = last_for(request, everyone);
    return (own.number > common.number ? own : common).rights.allow(request.op);
  }

 private:
  static constexpr GpuId everyone = UINT32_MAX;

  /// The number tells which of a grant to one source and a grant to all came later.
  struct NumberedRights {
    std::uint64_t number = 0;
    Rights rights{};
  };
  /// Each entry holds from its address up to the next one's.
  using Boundaries = std::map<Npa, NumberedRights>;

  [[nodiscard]] static NumberedRights in_force(const Boundaries& boundaries, Npa npa) {
    const auto above = boundaries.upper_bound(npa);
    return above == boundaries.begin() ? NumberedRights{} : std::prev(above)->second;
  }

  [[nodiscard]] NumberedRights last_for(const Request& request, GpuId source) const {
    const auto found = boundaries_.find({request.tenant, source});
    return found == boundaries_.end() ? NumberedRights{} : in_force(found->second, request.npa);
  }

  std::map<std::pair<TenantId, GpuId>, Boundaries> boundaries_;
  std::uint64_t count_ = 0;
};

}  // namespace ratsim
