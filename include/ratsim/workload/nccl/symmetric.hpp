#pragma once

#include <vector>

#include "ratsim/workload/detail/collective_phase.hpp"
#include "ratsim/workload/detail/rounds.hpp"
#include "ratsim/workload/nccl/call.hpp"
#include "ratsim/workload/nccl/protocol.hpp"

namespace ratsim::nccl::detail {

/// On symmetric windows every rank reads and writes the others' buffers itself, between two barriers.
inline void add_symmetric(ratsim::detail::Rounds& rounds, const Call& call, Npa flags) {
  using ratsim::detail::offset_of;
  const GpuId ranks = call.ranks();
  const auto between_all = [&](auto transfer_of) {
    for (GpuId from = 0; from < ranks; ++from) {
      for (GpuId to = 0; to < ranks; ++to) {
        Transfer transfer = from == to ? Transfer() : transfer_of(from, to);
        transfer.source = call.gpus[from];
        transfer.destination = call.gpus[to];
        // Only a flag tells its receiver anything.
        transfer.flag_bytes > 0_B ? rounds.send(transfer) : rounds.put(transfer);
      }
    }
    rounds.end_round();
  };
  const auto flag = [&](GpuId from, GpuId /*to*/) {
    return Transfer{.npa = flags + flag_size * from, .bytes = flag_size, .flag_bytes = flag_size};
  };
  const auto own_share = [&](Npa buffer, Op op) {
    return [&call, ranks, buffer, op](GpuId from, GpuId to) {
      return Transfer{
          .npa = buffer + offset_of(call.size, ranks, from), .bytes = call.between(from, to), .op = op};
    };
  };
  between_all(flag);
  if (call.kind == CollectiveKind::reduce_scatter || call.kind == CollectiveKind::all_reduce) {
    between_all(own_share(call.input, Op::load));
  }
  if (call.kind == CollectiveKind::broadcast) {
    between_all([&](GpuId from, GpuId /*to*/) {
      return Transfer{.npa = call.output, .bytes = from == call.root ? call.size : 0_B};
    });
  } else if (call.kind != CollectiveKind::reduce_scatter) {
    between_all(own_share(call.output, Op::store));
  }
  between_all(flag);
}

}  // namespace ratsim::nccl::detail
