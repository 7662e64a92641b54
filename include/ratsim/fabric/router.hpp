#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <utility>

#include "ratsim/core/address.hpp"
#include "ratsim/core/config.hpp"
#include "ratsim/core/detail/checks.hpp"
#include "ratsim/core/detail/divisor.hpp"
#include "ratsim/core/detail/mix.hpp"
#include "ratsim/core/parse.hpp"

namespace ratsim {

/// Cuts transfers into requests and gives each its plane and station.
class Router {
 public:
  /// Past every address.
  static constexpr Npa nowhere{std::numeric_limits<std::uint64_t>::max()};

  explicit Router(const Config& config)
      : routing_(config.fabric.routing),
        stations_(detail::checked_stations(config)),
        planes_(stations_.value() * detail::checked_ports(config)),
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
  /// As many as the stations, unless those are split.
  [[nodiscard]] std::uint32_t planes() const { return static_cast<std::uint32_t>(planes_.value()); }
  [[nodiscard]] Bytes request_size() const { return request_size_; }

  [[nodiscard]] bool same_node(GpuId a, GpuId b) const { return a / gpus_per_node_ == b / gpus_per_node_; }

  /// Where the request that starts at `npa` ends, at the latest.
  [[nodiscard]] Npa boundary_after(Npa npa) const {
    return Npa((npa.value() | (request_size_.count() - 1)) + 1);
  }

  [[nodiscard]] StationId plane_of(GpuId source, GpuId destination, Npa npa) const {
    if (routing_ == Routing::pair) {
      return static_cast<StationId>(planes_.remainder(std::uint64_t{source} + destination));
    }
    const std::uint64_t region = npa.value() >> shift_;
    return static_cast<StationId>(
        planes_.remainder(region + rotation(source, destination, planes_.divide(region))));
  }

  /// The plane that `stripe` would choose.
  [[nodiscard]] StationId stripe_of(Npa npa) const {
    return static_cast<StationId>(planes_.remainder(npa.value() >> shift_));
  }

  [[nodiscard]] StationId station_of(GpuId source, GpuId destination, Npa npa) const {
    return static_cast<StationId>(stations_.remainder(plane_of(source, destination, npa)));
  }

  /// The first of the planes that a range may use, and how many they are, counted round from there.
  [[nodiscard]] std::pair<StationId, std::uint32_t> planes_of(GpuId source, GpuId destination, Npa start,
                                                              Npa end) const {
    const std::uint64_t regions =
        routing_ == Routing::pair ? 1 : ((end.value() - 1) >> shift_) - (start.value() >> shift_) + 1;
    const bool all = regions >= planes() || (regions > 1 && routing_ == Routing::hash);
    return {plane_of(source, destination, start), all ? planes() : static_cast<std::uint32_t>(regions)};
  }

  /// The lowest address from `from` up that leaves by `plane`, or `nowhere`.
  [[nodiscard]] Npa first_in_plane(StationId plane, GpuId source, GpuId destination, Npa from) const {
    if (routing_ == Routing::pair) {
      return plane_of(source, destination, from) == plane ? from : nowhere;
    }
    const std::uint64_t count = planes_.value();
    const std::uint64_t region = from.value() >> shift_;
    for (std::uint64_t run = planes_.divide(region);; ++run) {
      const std::uint64_t mine =
          run * count + planes_.remainder(plane + count - rotation(source, destination, run));
      if (mine >= region) {
        return std::max(from, Npa(mine << shift_));
      }
    }
  }

  /// The same for any plane of a station.
  [[nodiscard]] Npa first_through(StationId station, GpuId source, GpuId destination, Npa from) const {
    Npa first = nowhere;
    for (StationId plane = station; plane < planes(); plane += stations()) {
      first = std::min(first, first_in_plane(plane, source, destination, from));
    }
    return first;
  }

 private:
  /// The plane at which one aligned run of `planes` regions starts.
  [[nodiscard]] std::uint64_t rotation(GpuId source, GpuId destination, std::uint64_t run) const {
    if (routing_ == Routing::stripe) {
      return 0;
    }
    return detail::mix(detail::mix((std::uint64_t{source} << 32U) + destination) + run) % planes_.value();
  }

  Routing routing_;
  detail::Divisor stations_;
  detail::Divisor planes_;
  Bytes request_size_;
  unsigned shift_;
  std::uint32_t gpus_per_node_;
};

}  // namespace ratsim
