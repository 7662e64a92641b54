#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "ratsim/core/detail/random.hpp"
#include "ratsim/workload/llm/parallelism.hpp"
#include "ratsim/workload/workload.hpp"

namespace ratsim::detail {

/// The KV caches of the sequences that join during one pass. Each comes layer by layer, as decode goes
/// through its own layers, and each tensor-parallel rank gets its own part.
class KvArrivals {
 public:
  KvArrivals(const Llm& shape, const Parallelism& split, Npa pool)
      : split_(split),
        senders_(shape.prefill_gpus),
        tenant_(shape.tenant),
        pool_(pool),
        block_(shape.model.kv_bytes * checked_count("block_tokens", shape.model.block_tokens) /
               std::min(split.tensor, checked_count("kv_heads", shape.model.attention.kv_heads))),
        blocks_((checked_count("context", shape.context) + shape.model.block_tokens - 1) /
                shape.model.block_tokens),
        slots_(shape.pool / (later(block_, 1_B) * ((shape.model.layers + split.stages - 1) / split.stages))),
        random_(mix(shape.seed)) {
    const std::uint64_t sequences = std::uint64_t{split.replicas()} * split.tokens;
    const std::uint32_t life = checked_count("output_tokens", shape.output_tokens);
    due_ = senders_ == 0 ? 0 : std::max<std::uint64_t>(1, (sequences * blocks_ + life / 2) / life);
    count_ = (due_ + blocks_ - 1) / blocks_;
    if (count_ > 0 && blocks_ > slots_) {
      throw ConfigError("footprint",
                        fmt::format("holds {} blocks of a layer, and a sequence needs {}", slots_, blocks_));
    }
    check_step_count(2.0 * static_cast<double>(count_) * (blocks_ + 2) * split.tensor * split.stages);
  }

  /// Chooses the group and the blocks of each new sequence.
  void begin_pass() {
    sequences_.resize(count_);
    for (std::uint64_t left = due_; Sequence & sequence : sequences_) {
      sequence.replica = static_cast<GpuId>(random_.below(split_.replicas()));
      sequence.slots.resize(std::min<std::uint64_t>(left, blocks_));
      left -= sequence.slots.size();
      std::ranges::generate(sequence.slots, [this] { return random_.below(slots_); });
    }
  }

  /// Nothing waits for these transfers. Each sequence's start at a random moment within `span` of the
  /// layer's.
  void add_layer(Workload& workload, GpuId stage, std::uint32_t layer, const Frontier& frontier,
                 Picoseconds span) {
    for (const Sequence& sequence : sequences_) {
      const Picoseconds wait(random_.below(ticks(span)));
      for (GpuId rank = 0; rank < split_.tensor; ++rank) {
        const GpuId receiver = stage * split_.stage_gpus + sequence.replica * split_.tensor + rank;
        const GpuId sender = split_.workers + turn_++ % senders_;
        const StepId start = workload.add_delay({.gpu = receiver, .duration = wait}, frontier[receiver]);
        for (const std::uint64_t slot : sequence.slots) {
          workload.add({.source = sender,
                        .destination = receiver,
                        .npa = pool_ + block_ * (layer * slots_ + slot),
                        .bytes = block_,
                        .tenant = tenant_},
                       {Dependency(start).immediately()});
        }
      }
    }
  }

 private:
  struct Sequence {
    GpuId replica = 0;
    std::vector<std::uint64_t> slots{};
  };

  Parallelism split_;
  GpuId senders_;
  TenantId tenant_;
  Npa pool_;
  Bytes block_;
  std::uint32_t blocks_;
  std::uint64_t slots_;    // of one layer
  std::uint64_t due_ = 0;  // blocks of a layer in each pass, which may end in part of a sequence
  std::uint64_t count_ = 0;
  Random random_;
  GpuId turn_ = 0;
  std::vector<Sequence> sequences_;
};

}  // namespace ratsim::detail
