#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "ratsim/core/detail/checks.hpp"
#include "ratsim/workload/alltoall.hpp"
#include "ratsim/workload/collective.hpp"
#include "ratsim/workload/detail/rounds.hpp"
#include "ratsim/workload/memory_pool.hpp"

namespace ratsim {
namespace detail {

/// Senders copy into the pool and ring a doorbell for each chunk; receivers read the doorbell and copy out.
/// A GPU has one chunk on its way in each direction.
class PoolRounds {
 public:
  PoolRounds(Workload& workload, const Collective& shape, const MemoryPool& pool)
      : workload_(&workload), shape_(&shape), pool_(pool), ends_(pool.cards, shape.npa), ready_(shape.gpus) {}

  void add() {
    using enum CollectiveKind;
    const GpuId gpus = shape_->gpus;
    const auto share = [&](GpuId rank) { return share_of(shape_->size, gpus, rank); };
    const CollectiveKind kind = shape_->kind;
    begin();
    if (kind == broadcast) {
      post(shape_->root, std::nullopt, shape_->size, pool_.cards);
    } else if (kind != all_gather) {
      for (GpuId shift = 1; shift < gpus; ++shift) {
        for (GpuId from = 0; from < gpus; ++from) {
          const GpuId to = (from + shift) % gpus;
          post(from, to, share(kind == all_to_all ? from : to), own_cards());
        }
      }
    }
    for (GpuId gpu = 0; (kind == all_reduce || kind == reduce_scatter) && gpu < gpus; ++gpu) {
      ready_[gpu] = {
          Dependency(workload_->add({.source = gpu, .destination = gpu, .bytes = share(gpu) * (gpus - 1)},
                                    reads_[gpu]))
              .immediately()};
    }
    if (kind == all_reduce || kind == all_gather) {
      begin();
      gather();
    }
  }

 private:
  static constexpr Bytes doorbell = 8_B;

  struct Posted {
    Transfer data;
    StepId rung;
  };

  [[nodiscard]] GpuId own_cards() const { return std::max<GpuId>(1, pool_.cards / shape_->gpus); }

  void begin() { reads_ = writes_ = ready_; }

  void gather() {
    const GpuId gpus = shape_->gpus;
    std::vector<std::vector<Posted>> blocks;
    blocks.reserve(gpus);
    for (GpuId from = 0; from < gpus; ++from) {
      blocks.push_back(write(from, share_of(shape_->size, gpus, from), own_cards()));
    }
    for (GpuId shift = 1; shift < gpus; ++shift) {
      for (GpuId to = 0; to < gpus; ++to) {
        read(to, blocks[(to + gpus - shift) % gpus]);
      }
    }
  }

  /// To one GPU, or to all the others.
  void post(GpuId from, std::optional<GpuId> to, Bytes bytes, GpuId cards) {
    const std::vector<Posted> block = write(from, bytes, cards);
    for (GpuId gpu = to.value_or(0); gpu <= to.value_or(shape_->gpus - 1); ++gpu) {
      if (gpu != from) {
        read(gpu, block);
      }
    }
  }

  [[nodiscard]] std::vector<Posted> write(GpuId from, Bytes bytes, GpuId cards) {
    std::vector<Posted> block;
    for (std::uint32_t chunk = 0; chunk < pool_.chunks && share_of(bytes, pool_.chunks, chunk) > 0_B;
         ++chunk) {
      const GpuId card = (from * cards + chunk % cards) % pool_.cards;
      const Transfer data{.source = from,
                          .destination = shape_->gpus + card,
                          .npa = ends_[card],
                          .bytes = share_of(bytes, pool_.chunks, chunk),
                          .tenant = shape_->tenant};
      writes_[from] = {Dependency(workload_->add(data, writes_[from])).immediately()};
      block.push_back({data, workload_->add(doorbell_of(data), writes_[from])});
      ends_[card] = doorbell_of(data).npa + line;
    }
    return block;
  }

  void read(GpuId to, const std::vector<Posted>& block) {
    for (const Posted& chunk : block) {
      Transfer load = chunk.data;
      load.source = to;
      load.op = Op::load;
      std::vector<Dependency> after = ready_[to];
      after.push_back(Dependency(chunk.rung, Milestone::delivered).immediately());
      reads_[to].emplace_back(workload_->add(doorbell_of(load), after));
      reads_[to] = {Dependency(workload_->add(load, reads_[to])).immediately()};
    }
  }

  /// It has the line after its chunk.
  [[nodiscard]] static Transfer doorbell_of(Transfer data) {
    data.npa = data.npa + round_up(data.bytes, line);
    data.bytes = data.flag_bytes = doorbell;
    return data;
  }

  static constexpr Bytes line = 256_B;

  Workload* workload_;
  const Collective* shape_;
  MemoryPool pool_;
  std::vector<Npa> ends_;  // of what each card holds
  Frontier ready_;
  Frontier writes_;
  Frontier reads_;
};

}  // namespace detail

RATSIM_INLINE Workload collective(const Collective& shape, const MemoryPool& pool) {
  const GpuId gpus = detail::checked_gpus(shape.gpus);
  Workload workload(gpus + detail::checked_count("cards", pool.cards, max_gpus));
  detail::check_step_count(8.0 * gpus * gpus * detail::checked_count("chunks", pool.chunks));
  detail::check_gpu(shape.root, gpus);
  if (!shape.groups.empty()) {
    throw InputError("a collective through a memory pool takes no groups");
  }
  detail::PoolRounds(workload, shape, pool).add();
  return workload;
}

}  // namespace ratsim
