#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "ratsim/core/detail/buffer.hpp"
#include "ratsim/core/scope.hpp"
#include "ratsim/mmu/detail/bare_request.hpp"
#include "ratsim/mmu/detail/hit_stream.hpp"
#include "ratsim/mmu/page_stream.hpp"
#include "ratsim/sim/observer.hpp"

namespace ratsim::detail {

class BareBatches;
struct BareScratch;

/// The requests that an MMU completes in one call. A station's come in order of done cycle and acceptance.
struct CompletedBatch {
  Buffer<BareDone> timings;
  /// Beside `timings`.
  Buffer<StationId> stations;
  std::vector<std::uint64_t> faulted_ids;
  /// Whole records are made only if this is set, and then for this destination.
  std::optional<GpuId> recorded_for;
  Buffer<RequestRecord> records;

  void operator()(const Completion& completion) {
    timings.append() = {completion.done, completion.request.arrival, completion.request.id};
    stations.append() = completion.request.station;
    if (completion.faulted()) [[unlikely]] {
      faulted_ids.push_back(completion.request.id);
    }
    if (recorded_for) {
      records.append() = {completion, *recorded_for};
    }
  }

  void clear() {
    timings.resize(0);
    stations.resize(0);
    faulted_ids.clear();
    records.resize(0);
  }
};

/// A lookup in one station's L1, whatever its policies are.
struct ErasedLookUp {
  void* l1;
  const Translation* (*look_up)(void*, PageKey);

  const Translation* operator()(PageKey page) const { return look_up(l1, page); }
};

/// One GPU's Link MMU, as the pod and replay drive it: by one virtual call for each batch. The calls that
/// have no comment are those of `LinkMMU`.
class Translator {
 public:
  virtual ~Translator() = default;
  [[nodiscard]] virtual std::unique_ptr<Translator> clone() const = 0;

  virtual void feed(std::span<const Request> requests, CompletedBatch& completed) = 0;
  virtual void advance(Cycles cycle, CompletedBatch& completed) = 0;
  [[nodiscard]] virtual Cycles now() const = 0;
  [[nodiscard]] virtual std::optional<Cycles> next_event() const = 0;
  [[nodiscard]] virtual std::size_t queued(StationId station) const = 0;
  [[nodiscard]] virtual const MmuStats& stats() const = 0;

  virtual void map_all() = 0;
  virtual void shoot_down(const Scope& scope) = 0;
  virtual void guide(StationId station, const std::vector<PageStream>& streams) = 0;
  [[nodiscard]] virtual std::vector<PageStream> take_profile(StationId station) = 0;

  /// Whether it can have work of its own, such as prefetches, when every request is done.
  [[nodiscard]] virtual bool has_background_work() const = 0;
  /// That work does not count.
  [[nodiscard]] virtual bool has_requests() const = 0;
  /// Moves an MMU that has no requests to `cycle`, even if it has run further while nothing happened.
  virtual void rest_at(Cycles cycle) = 0;
  /// Gives back the memory that an idle MMU's queues have grown to.
  virtual void trim() = 0;

  /// Runs `batches` on this MMU, as `BareBatches::advance` does.
  virtual Cycles advance(BareBatches& batches, Cycles end, BareScratch& scratch, BareHost& host) = 0;
  /// Empty unless the station is idle and no mechanism bears on its L1. Give it back to `end_hits`.
  [[nodiscard]] virtual std::optional<HitStream<ErasedLookUp>> begin_hits(StationId station) = 0;
  virtual void end_hits(StationId station, const HitStream<ErasedLookUp>& hits) = 0;

 protected:
  Translator() = default;
  Translator(const Translator&) = default;
  Translator& operator=(const Translator&) = default;
};

}  // namespace ratsim::detail
