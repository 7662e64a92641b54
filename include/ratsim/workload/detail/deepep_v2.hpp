#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "ratsim/workload/detail/rounds.hpp"
#include "ratsim/workload/moe_shape.hpp"

namespace ratsim::detail {

/// The traffic of DeepEP V2 in its direct mode (commit dd758ca). A token goes once to each GPU that has any
/// of its experts, and comes back once. Each call lies between two barriers.
class DeepEpV2 {
 public:
  /// `values` and `scales` are the parts of a dispatched token.
  DeepEpV2(const Moe& shape, Bytes values, Bytes scales, Rounds& rounds)
      : rounds_(&rounds),
        gpus_(shape.gpus),
        tokens_(shape.tokens),
        top_k_(shape.model.top_k),
        local_experts_(shape.model.experts / gpus_),
        combined_(2 * std::uint64_t{shape.model.hidden}),
        // The metadata is each pick's expert and weight, and in dispatch the token's origin and links too.
        dispatch_slot_(aligned(values) + aligned(scales) + aligned(12_B * top_k_ + 4_B)),
        combine_slot_(aligned(combined_) + aligned(8_B * top_k_)) {}

  /// Dispatch and combine share one buffer, which follows the workspace of counters and barriers.
  [[nodiscard]] Bytes allocation() const {
    return workspace + std::max(dispatch_slot_ * gpus_, combine_slot_ * std::min(gpus_, top_k_)) * tokens_;
  }

  /// `chosen` has the picks of each token of each GPU. The last round is left open.
  void add(bool combine, std::span<const ExpertId> chosen, Npa start) {
    barrier(start);
    rounds_->end_round();
    const std::size_t picks = std::size_t{tokens_} * top_k_;
    for (GpuId home = 0; home < gpus_; ++home) {
      const std::span<const ExpertId> own = chosen.subspan(home * picks, picks);
      combine ? combine_to(home, own, start) : dispatch_from(home, own, start);
    }
    rounds_->end_round();
    barrier(start);
  }

 private:
  static constexpr Bytes workspace = 14_MiB;
  static constexpr Bytes barrier_signal = 8_B;
  static constexpr Bytes received_counts = 24_KiB + 16_B;

  [[nodiscard]] static Bytes aligned(Bytes size) { return round_up(size, 32_B); }

  /// Whether no earlier pick of its token is on the same GPU.
  [[nodiscard]] bool first_for_its_gpu(std::span<const ExpertId> picks, std::size_t at) const {
    const std::span<const ExpertId> earlier = picks.subspan(at - at % top_k_, at % top_k_);
    return std::ranges::none_of(
        earlier, [&](ExpertId expert) { return expert / local_experts_ == picks[at] / local_experts_; });
  }

  void send_flags(GpuId from, GpuId to, Npa npa, Bytes bytes) {
    rounds_->send({.source = from, .destination = to, .npa = npa, .bytes = bytes, .flag_bytes = bytes});
  }

  void barrier(Npa start) {
    for (GpuId from = 0; from < gpus_; ++from) {
      for (GpuId to = 0; to < gpus_; ++to) {
        send_flags(from, to, start + barrier_signal, 4_B);
      }
    }
  }

  void dispatch_from(GpuId home, std::span<const ExpertId> picks, Npa start) {
    std::vector<std::uint64_t> tokens_for(gpus_);
    for (std::size_t at = 0; at < picks.size(); ++at) {
      if (picks[at] != no_expert && first_for_its_gpu(picks, at)) {
        ++tokens_for[picks[at] / local_experts_];
      }
    }
    const Bytes expert_counts = 8_B * local_experts_;
    for (GpuId host = 0; host < gpus_; ++host) {
      send_flags(home, host, start + received_counts + 8_B * home, 8_B);
      send_flags(home, host, start + received_counts + 8_B * gpus_ + expert_counts * home, expert_counts);
      rounds_->put({.source = home,
                    .destination = host,
                    .npa = start + workspace + dispatch_slot_ * (std::uint64_t{home} * tokens_),
                    .bytes = dispatch_slot_ * tokens_for[host]});
    }
  }

  /// The buffer has a row of tokens for each GPU, or for each pick if those are fewer.
  void combine_to(GpuId home, std::span<const ExpertId> picks, Npa start) {
    for (std::size_t at = 0; at < picks.size(); ++at) {
      if (picks[at] == no_expert) {
        continue;
      }
      const GpuId host = picks[at] / local_experts_;
      const std::uint64_t row = gpus_ <= top_k_ ? host : at % top_k_;
      rounds_->put({.source = host,
                    .destination = home,
                    .npa = start + workspace + combine_slot_ * (row * tokens_ + at / top_k_),
                    .bytes = first_for_its_gpu(picks, at) ? combined_ : 0_B});
    }
  }

  Rounds* rounds_;
  GpuId gpus_;
  std::uint32_t tokens_;
  std::uint32_t top_k_;
  ExpertId local_experts_;
  Bytes combined_;
  Bytes dispatch_slot_;
  Bytes combine_slot_;
};

}  // namespace ratsim::detail
