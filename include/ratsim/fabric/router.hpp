#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>

#include "ratsim/core/address.hpp"
#include "ratsim/core/config.hpp"
#include "ratsim/core/detail/checks.hpp"
#include "ratsim/core/detail/divisor.hpp"
#include "ratsim/core/detail/mix.hpp"
#include "ratsim/core/parse.hpp"

namespace ratsim {

/// Cuts transfers into requests and gives each its station.
class Router {
 public:
  /// Past every address.
  static constexpr Npa nowhere{std::numeric_limits<std::uint64_t>::max()};

  explicit Router(const Config& config)
      : routing_(config.fabric.routing),
        stations_(detail::checked_stations(config)),
        request_size_(config.fabric.request_size),
        shift_(static_cast<unsigned>(std::countr_zero(request_size_.count()))),
        gpus_per_node_(detail::checked_count("pod.gpus_per_node", config.pod.gpus_per_node)) {
    // A power of two up to the page size keeps every request inside one page.
    const Bytes most = std::min(32_KiB, config.mmu.page_size);
    if (!std::has_single_bit(request_size_.count()) || request_size_ > most) {
      throw ConfigError("fabric.request_size", fmt::format("must be a power of two up to {}, not {}",
                                                           to_string(most), to_string(request_size_)));
    }
  }

  [[nodiscard]] Routing routing() const { return routing_; }
  [[nodiscard]] std::uint32_t stations() const { return static_cast<std::uint32_t>(stations_.value()); }
  [[nodiscard]] Bytes request_size() const { return request_size_; }

  [[nodiscard]] bool same_node(GpuId a, GpuId b) const { return a / gpus_per_node_ == b / gpus_per_node_; }

  /// Where the request that starts at `npa` ends, at the latest.
  [[nodiscard]] Npa boundary_after(Npa npa) const {
    return Npa((npa.value() | (request_size_.count() - 1)) + 1);
  }

  [[nodiscard]] StationId station_of(GpuId source, GpuId destination, Npa npa) const {
    if (routing_ == Routing::pair) {
      return static_cast<StationId>(stations_.remainder(std::uint64_t{source} + destination));
    }
    const std::uint64_t region = npa.value() >> shift_;
    return static_cast<StationId>(
        stations_.remainder(region + rotation(source, destination, stations_.divide(region))));
  }

  /// The lowest address from `from` up that leaves by `station`, or `nowhere`.
  [[nodiscard]] Npa first_through(StationId station, GpuId source, GpuId destination, Npa from) const {
    if (routing_ == Routing::pair) {
      return station_of(source, destination, from) == station ? from : nowhere;
    }
    const std::uint64_t count = stations_.value();
    const std::uint64_t region = from.value() >> shift_;
    for (std::uint64_t run = stations_.divide(region);; ++run) {
      const std::uint64_t mine =
          run * count + stations_.remainder(station + count - rotation(source, destination, run));
      if (mine >= region) {
        return std::max(from, Npa(mine << shift_));
      }
    }
  }

 private:
  /// The station at which one aligned run of `stations` regions starts.
  [[nodiscard]] std::uint64_t rotation(GpuId source, GpuId destination, std::uint64_t run) const {
    if (routing_ == Routing::stripe) {
      return 0;
    }
    return detail::mix(detail::mix((std::uint64_t{source} << 32U) + destination) + run) % stations_.value();
  }

  Routing routing_;
  detail::Divisor stations_;
  Bytes request_size_;
  unsigned shift_;
  std::uint32_t gpus_per_node_;
};

}  // namespace ratsim
