#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "ratsim/workload/nccl/call.hpp"
#include "ratsim/workload/nccl/thread_block.hpp"
#include "ratsim/workload/nccl/tuner.hpp"

namespace ratsim::nccl::detail {

/// NCCL's kernels that reduce and multicast in the switch. Each rank copies its input into slots. Each *head*
/// reduces its chunk of all ranks' slots and stores the result to all, and each rank copies the results out.
class NvlsKernel {
 public:
  /// The slots of all heads and channels, and then their flags.
  [[nodiscard]] static Bytes block_size(GpuId ranks, const Machine& machine) {
    return slot * slots * 2 * heads_of(ranks) * machine.nvls_channels + sender_block;
  }

  /// With `registered` buffers, the heads use those and nothing is copied.
  NvlsKernel(const Kernel& kernel, const Call& call, const Machine& machine, std::uint32_t channels,
             Npa block, bool registered)
      : kernel_(kernel),
        call_(call),
        heads_(heads_of(call.ranks())),
        channels_(channels),
        all_channels_(machine.nvls_channels),
        block_(block),
        flags_(block + (block_size(call.ranks(), machine) - sender_block)),
        registered_(registered),
        head_rate_(nvls_bandwidth(call.ranks(), machine) / heads_ / machine.nvls_channels) {
    // Chunks shrink until there are enough to fill the pipeline.
    for (const std::uint64_t wanted : {64U, 8U, 2U}) {
      chunk_ = call.size < chunk_ * wanted * channels * heads_ ? chunk_ / 2 : chunk_;
    }
  }

  /// No more than this many are added.
  [[nodiscard]] double steps() const {
    const std::uint64_t chunks = call_.size / chunk_ + std::uint64_t{channels_} * heads_;
    return static_cast<double>(chunks) * (8.0 * call_.ranks() + 4);
  }

  /// `frontier` has the kernel's start first for each GPU, and gets what its end waits for.
  void add_channel(std::uint32_t channel, Frontier& frontier) const {
    std::vector<Threads> ranks;
    for (const GpuId gpu : call_.gpus) {
      const StepId start = frontier[gpu].front().step;
      ranks.push_back({gpu, start, start, start, start});
    }
    for (std::uint64_t loop = 0; chunk_of(channel, loop, 0).size > 0_B; ++loop) {
      Bytes all;
      for (GpuId head = 0; head < heads_; ++head) {
        all += chunk_of(channel, loop, head).size;
      }
      const std::optional<StepId> ready = reduces() ? std::optional(scatter(all, ranks)) : std::nullopt;
      for (GpuId head = 0; head < heads_ && chunk_of(channel, loop, head).size > 0_B; ++head) {
        handle({channel, loop, head}, ready, ranks);
      }
      for (Threads& rank : gathers() ? std::span(ranks) : std::span<Threads>()) {
        rank.flags.push_back(completion(rank.gather));
        rank.gather = copy(rank.gpu, all, std::exchange(rank.flags, {}));
      }
    }
    for (const Threads& rank : ranks) {
      frontier[rank.gpu].insert(frontier[rank.gpu].end(), {rank.reduce, rank.fence, rank.gather});
    }
  }

 private:
  static constexpr Bytes slot = 128_KiB;
  static constexpr Bytes least_chunk = 16_KiB;

  /// The last step of each part of one rank's thread block.
  struct Threads {
    GpuId gpu;
    StepId scatter;
    StepId reduce;
    StepId fence;
    StepId gather;
    std::vector<Dependency> flags{};
  };

  struct Turn {
    std::uint32_t channel;
    std::uint64_t loop;
    GpuId head;
  };

  [[nodiscard]] bool reduces() const { return call_.kind != CollectiveKind::all_gather; }
  [[nodiscard]] bool gathers() const { return call_.kind != CollectiveKind::reduce_scatter; }

  [[nodiscard]] Range chunk_of(std::uint32_t channel, std::uint64_t loop, GpuId head) const {
    const Range whole{.size = call_.size};
    if (call_.kind != CollectiveKind::all_reduce) {
      return whole.share(heads_, head).share(channels_, channel).step(chunk_, loop);
    }
    const Range own = whole.share(channels_, channel).step(chunk_ * heads_, loop);
    return own.step(ratsim::detail::round_up(share_of(own.size, heads_, 0), least_chunk), head);
  }

  /// Of the slots and the flag towards the head, or of those from it.
  [[nodiscard]] std::uint64_t queue_of(const Turn& turn, bool from_head) const {
    return (2 * std::uint64_t{turn.head} + (from_head ? 1 : 0)) * all_channels_ + turn.channel;
  }

  [[nodiscard]] StepId delay(GpuId gpu, Picoseconds duration, const std::vector<Dependency>& after) const {
    return kernel_.workload->add_delay({gpu, duration}, after);
  }

  [[nodiscard]] StepId copy(GpuId gpu, Bytes bytes, const std::vector<Dependency>& after) const {
    return delay(gpu, kernel_.costs->work(Protocol::simple, registered_ ? 0_B : bytes, false, 1), after);
  }

  /// Returns the step that ends when all ranks have filled their slots and fenced.
  [[nodiscard]] StepId scatter(Bytes bytes, std::span<Threads> ranks) const {
    std::vector<Dependency> filled;
    for (Threads& rank : ranks) {
      rank.scatter = copy(rank.gpu, bytes, {completion(rank.scatter)});
      filled.push_back(completion(rank.scatter));
    }
    return delay(ranks.front().gpu, registered_ ? 0_ps : kernel_.costs->fence, filled);
  }

  [[nodiscard]] StepId to_all(GpuId gpu, Op op, Npa npa, Bytes bytes, bool flag,
                              const std::vector<Dependency>& after) const {
    return kernel_.workload->add_multicast({.source = gpu,
                                            .npa = npa,
                                            .bytes = bytes,
                                            .op = op,
                                            .tenant = kernel_.tenant,
                                            .flag_bytes = flag ? bytes : 0_B},
                                           call_.gpus, after);
  }

  /// As in a ring, the bulk of a chunk travels beside the threads' work, and its last stores follow that.
  void handle(const Turn& turn, std::optional<StepId> ready, std::span<Threads> ranks) const {
    Threads& head = ranks[turn.head];
    const Range chunk = chunk_of(turn.channel, turn.loop, turn.head);
    const auto flag = [&](bool from_head) { return flags_ + 64_B * queue_of(turn, from_head); };
    const auto data = [&](bool from_head) {
      const Npa own = from_head ? call_.output : call_.input;
      return registered_ ? own + chunk.offset
                         : block_ + slot * (queue_of(turn, from_head) * slots + turn.loop % slots);
    };
    std::vector<Dependency> begun = {completion(head.reduce)};
    if (ready) {
      begun.push_back(
          completion(to_all(head.gpu, Op::load, flag(false), flag_size, true, {completion(*ready)})));
    }
    const Picoseconds work(std::llround(1e6 * static_cast<double>(chunk.size.count()) / head_rate_));
    std::vector<Dependency> worked = {completion(delay(head.gpu, work, begun))};
    if (ready) {
      worked.push_back(completion(to_all(head.gpu, Op::load, data(false), chunk.size, false, begun)));
    }
    head.reduce = delay(head.gpu, 0_ps, worked);
    if (!gathers()) {
      return;
    }
    const Bytes bulk = last_stores * ((chunk.size - 1_B) / last_stores);
    std::vector<Dependency> stored = {completion(head.fence)};
    if (bulk > 0_B) {
      stored.push_back(completion(to_all(head.gpu, Op::store, data(true), bulk, false, begun)));
    }
    stored.push_back(completion(
        to_all(head.gpu, Op::store, data(true) + bulk, chunk.size - bulk, false, {completion(head.reduce)})));
    head.fence = delay(head.gpu, kernel_.costs->fence, stored);
    for (StepId copy = to_all(head.gpu, Op::store, flag(true), flag_size, true, {completion(head.fence)});
         Threads & rank : ranks) {
      rank.flags.push_back(delivery(copy++));
    }
  }

  Kernel kernel_;
  Call call_;
  GpuId heads_;
  std::uint32_t channels_;
  std::uint32_t all_channels_;
  Npa block_;
  Npa flags_;
  bool registered_;
  double head_rate_;  // of one channel, in bytes a microsecond
  Bytes chunk_ = slot;
};

}  // namespace ratsim::nccl::detail
