#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "ratsim/core/config.hpp"
#include "ratsim/core/detail/checks.hpp"
#include "ratsim/workload/nccl/protocol.hpp"

namespace ratsim::nccl::detail {

/// The `nccl` settings, checked.
class Costs {
 public:
  explicit Costs(const Config& config) : Costs(config.nccl, ratsim::detail::checked_clock(config)) {}

  /// How long a thread block works on a piece. `sharing` peers divide its threads between them.
  [[nodiscard]] Picoseconds work(Protocol protocol, Bytes payload, bool sends, std::uint32_t sharing) const {
    const Picoseconds sending =
        serialisation_time(payload * sharing, rates_.at(static_cast<std::size_t>(protocol)));
    // A copy within the GPU is assumed to be twice as fast as one to a peer.
    return step_ + (protocol == Protocol::ll128 ? ll128_ : 0_ps) + (sends ? sending : sending / 2);
  }

  std::uint32_t channels;
  std::uint32_t nvls_channels;
  double nvls_efficiency;
  Picoseconds call;
  Picoseconds peer;
  Picoseconds fence;

 private:
  Costs(const Config::Nccl& own, const Clock& clock)
      : channels(ratsim::detail::checked_count("nccl.channels", own.channels, 64)),
        nvls_channels(own.nvls_channels == 0
                          ? 0
                          : ratsim::detail::checked_count("nccl.nvls_channels", own.nvls_channels, 64)),
        nvls_efficiency(
            ratsim::detail::checked_ratio("nccl.nvls_efficiency", own.nvls_efficiency, Ratio(0.01), Ratio(1))
                .value()),
        call(ratsim::detail::checked_time("nccl.call_latency", own.call_latency, clock)),
        peer(ratsim::detail::checked_time("nccl.peer_latency", own.peer_latency, clock)),
        fence(ratsim::detail::checked_time("nccl.fence_latency", own.fence_latency, clock)),
        step_(ratsim::detail::checked_time("nccl.step_latency", own.step_latency, clock)),
        ll128_(ratsim::detail::checked_time("nccl.ll128_latency", own.ll128_latency, clock)),
        rates_{ratsim::detail::checked_rate("nccl.ll_bandwidth", own.ll_bandwidth),
               ratsim::detail::checked_rate("nccl.ll128_bandwidth", own.ll128_bandwidth),
               ratsim::detail::checked_rate("nccl.simple_bandwidth", own.simple_bandwidth)} {}

  Picoseconds step_;
  Picoseconds ll128_;
  std::array<BitsPerSecond, 3> rates_;
};

}  // namespace ratsim::nccl::detail
