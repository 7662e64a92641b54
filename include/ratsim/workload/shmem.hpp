#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "ratsim/core/parse.hpp"
#include "ratsim/workload/detail/rounds.hpp"
#include "ratsim/workload/generator.hpp"
#include "ratsim/workload/option_reader.hpp"

namespace ratsim {

/// NVSHMEM's heap: an object has the same NPA on every GPU. Each call adds to a workload, and a step on the
/// target that waits for a signal is its `wait_until`.
class SymmetricHeap {
 public:
  using After = std::vector<Dependency>;

  static constexpr Bytes word = 8_B;

  explicit SymmetricHeap(Workload& workload, Bytes size = 1_GiB, TenantId tenant = 0)
      : workload_(&workload), size_(size), tenant_(tenant) {
    detail::check_npa_range(Npa{}, size);
  }

  /// What an object of this size takes.
  [[nodiscard]] static Bytes aligned(Bytes size) { return detail::round_up(size, 512_B); }

  [[nodiscard]] Npa allocate(Bytes size) {
    if (used_ > size_ || size > size_ - used_) {
      throw InputError(
          fmt::format("the symmetric heap of {} has no room for {} more", to_string(size_), to_string(size)));
    }
    return Npa{} + std::exchange(used_, used_ + aligned(size));
  }

  StepId put(GpuId from, GpuId to, Npa npa, Bytes bytes, const After& after = {}) {
    return add({from, to, npa, bytes, Op::store}, after);
  }

  /// `by` reads from `owner`.
  StepId get(GpuId by, GpuId owner, Npa npa, Bytes bytes, const After& after = {}) {
    return add({by, owner, npa, bytes, Op::load}, after);
  }

  StepId atomic(GpuId by, GpuId owner, Npa npa, const After& after = {}) {
    return add({by, owner, npa, word, Op::atomic}, after);
  }

  StepId signal(GpuId from, GpuId to, Npa flag, const After& after = {}) {
    return add({.source = from, .destination = to, .npa = flag, .bytes = word, .flag_bytes = word}, after);
  }

  /// The signal goes when the data is complete. Returns the signal.
  StepId put_signal(GpuId from, GpuId to, Npa npa, Bytes bytes, Npa flag, const After& after = {}) {
    return signal(from, to, flag, {Dependency(put(from, to, npa, bytes, after)).immediately()});
  }

 private:
  StepId add(Transfer transfer, const After& after) {
    if (transfer.npa - Npa{} > used_ || transfer.bytes > used_ - (transfer.npa - Npa{})) {
      throw InputError(fmt::format("{} at {} is not allocated on the symmetric heap",
                                   to_string(transfer.bytes), to_string(transfer.npa)));
    }
    transfer.tenant = tenant_;
    return workload_->add(transfer, after);
  }

  Workload* workload_;
  Bytes size_;
  Bytes used_{};
  TenantId tenant_;
};

enum class ShmemOp : std::uint8_t { put, get, atomic, signal };

/// In round i, every GPU works on object i of the peer that is 1 + i mod (gpus - 1) ranks up.
struct Shmem {
  GpuId gpus = 16;
  /// Of an object. An atomic changes its first word.
  Bytes size = 64_KiB;
  /// Objects are used again when the heap holds no more.
  Bytes heap = 1_GiB;
  std::uint32_t count = 64;
  /// `signal` is a put with a signal, and a round also waits for the signal that its GPU was sent.
  ShmemOp op = ShmemOp::put;
  /// A round waits for the one this many before it.
  std::uint32_t in_flight = 16;
  TenantId tenant = 0;
};

[[nodiscard]] inline Workload shmem(const Shmem& shape) {
  Workload workload(shape.gpus);
  detail::check_step_count(2.0 * detail::checked_count("count", shape.count) * shape.gpus);
  const std::uint32_t window = detail::checked_count("in_flight", shape.in_flight);
  SymmetricHeap heap(workload, shape.heap, shape.tenant);
  const Bytes flags_size = SymmetricHeap::word * shape.gpus;
  const Npa flags = heap.allocate(flags_size);
  std::vector<Npa> objects = {heap.allocate(std::max(shape.size, SymmetricHeap::word))};
  const Bytes each = SymmetricHeap::aligned(std::max(shape.size, SymmetricHeap::word));
  while (objects.size() <
         std::min<std::uint64_t>(shape.count, (shape.heap - SymmetricHeap::aligned(flags_size)) / each)) {
    objects.push_back(heap.allocate(each));
  }
  std::vector<Frontier> ends(std::min(window, shape.count), Frontier(shape.gpus));
  for (std::uint32_t round = 0; round < shape.count; ++round) {
    Frontier& end = ends[round % window];
    const Frontier after = std::exchange(end, Frontier(shape.gpus));
    const Npa object = objects[round % objects.size()];
    for (GpuId gpu = 0; gpu < shape.gpus; ++gpu) {
      const GpuId peer = (gpu + 1 + round % (shape.gpus - 1)) % shape.gpus;
      switch (shape.op) {
        case ShmemOp::put:
          end[gpu].emplace_back(heap.put(gpu, peer, object, shape.size, after[gpu]));
          break;
        case ShmemOp::get:
          end[gpu].emplace_back(heap.get(gpu, peer, object, shape.size, after[gpu]));
          break;
        case ShmemOp::atomic:
          end[gpu].emplace_back(heap.atomic(gpu, peer, object, after[gpu]));
          break;
        case ShmemOp::signal:
          end[gpu].emplace_back(
              heap.put_signal(gpu, peer, object, shape.size, flags + SymmetricHeap::word * gpu, after[gpu]));
          end[peer].push_back(end[gpu].back());
          break;
      }
    }
  }
  return workload;
}

[[nodiscard]] inline Generator shmem_generator() {
  const auto read_options = [](OptionReader& options, const Recordings& /*files*/) -> Generator::Build {
    Shmem shape;
    shape.gpus = options.gpus(shape.gpus);
    shape.size = options.size(shape.size);
    options.bytes("footprint", shape.heap, "the heap");
    options.count("count", shape.count, "rounds");
    options.choice("op", shape.op, {"put", "get", "atomic", "signal"}, "the kind of access");
    options.count("in_flight", shape.in_flight, "rounds");
    return [shape](const Config& /*config*/) { return shmem(shape); };
  };
  return {"shmem", read_options};
}

}  // namespace ratsim
