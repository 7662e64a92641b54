#pragma once

#include <cstdint>
#include <span>

#include "ratsim/core/detail/time_sorter.hpp"
#include "ratsim/table/key.hpp"

// No more of a request than its timing needs.
namespace ratsim::detail {

struct BareRequest {
  Cycles arrival;
  PageKey page;
  std::uint64_t id;
};

struct BareDone {
  Cycles done;
  Cycles arrival;
  std::uint64_t id;

  [[nodiscard]] static std::uint64_t tick(const BareDone& request) { return ticks(request.done); }
};

using DoneSorter = TimeSorter<BareDone, BareDone::tick>;

/// Knows what an id stands for, and takes each station's requests in order of done cycle and acceptance.
class BareHost {
 public:
  [[nodiscard]] virtual GpuId source_of(std::uint64_t id) const = 0;
  virtual void fault(std::uint64_t id) = 0;
  virtual void take(StationId station, std::span<const BareDone> done) = 0;

 protected:
  ~BareHost() = default;
};

}  // namespace ratsim::detail
