#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "ratsim/core/detail/cloned.hpp"
#include "ratsim/core/detail/divisor.hpp"
#include "ratsim/core/linkage.hpp"
#include "ratsim/mechanism/permissions.hpp"
#include "ratsim/mmu/batch.hpp"
#include "ratsim/mmu/detail/l1_schedule.hpp"
#include "ratsim/mmu/detail/prompt_hits.hpp"
#include "ratsim/mmu/hit_stream.hpp"
#include "ratsim/mmu/model.hpp"
#include "ratsim/mmu/page_stream.hpp"
#include "ratsim/mmu/page_table.hpp"
#include "ratsim/mmu/stats.hpp"

namespace ratsim {
namespace detail {
// The engine, which a host need not compile.
class L1Cache;
class LevelChain;
class PrefetchUnit;
class Station;
struct Outputs;
}  // namespace detail

struct HostOptions {
  /// How many requests may wait at one station before `submit` refuses.
  std::optional<std::uint32_t> input_queue = unlimited;
  /// Without records the MMU is quicker, but only a `BatchSink` can take what it finishes, and `stats` counts
  /// a request as soon as its done cycle is known.
  bool records = true;
  /// This changes only the speed.
  bool short_cuts = true;
};

/// One GPU's Link MMU, exact to the cycle under docs/timing.md. The host owns time. A copy is a checkpoint.
class AnyLinkMMU {
 public:
  RATSIM_INLINE AnyLinkMMU(const MmuModel& model, const Config& config, const HostOptions& options = {});
  // Defined apart, so that ratsim::compiled supplies them.
  RATSIM_INLINE AnyLinkMMU(const AnyLinkMMU& other);
  RATSIM_INLINE AnyLinkMMU(AnyLinkMMU&& other) noexcept;
  RATSIM_INLINE AnyLinkMMU& operator=(AnyLinkMMU&& other) noexcept;
  AnyLinkMMU& operator=(const AnyLinkMMU& other) { return *this = AnyLinkMMU(other); }
  RATSIM_INLINE ~AnyLinkMMU();

  RATSIM_INLINE void map(const Mapping& mapping);
  /// In place of `map`: every NPA, in fragments of `mmu.fragment_size`.
  RATSIM_INLINE void map_all();
  [[nodiscard]] RATSIM_INLINE const AnyPageTable& page_table() const;

  // These three act in cycle `now()`, behind the requests that have arrived; see docs/mechanisms.md. Each
  // returns its shootdown's number, from 1, which is complete once `shootdowns_completed()` has reached that.
  RATSIM_INLINE std::uint64_t unmap(Npa npa, Bytes bytes, TenantId tenant = 0);
  RATSIM_INLINE std::uint64_t remap(const Mapping& mapping);
  RATSIM_INLINE std::uint64_t shoot_down(const Scope& scope = {});
  [[nodiscard]] RATSIM_INLINE std::uint64_t shootdowns_completed() const;

  /// Applies to every request that is not yet done.
  RATSIM_INLINE void grant(const Grant& given);
  /// Tells a station which pages to expect.
  RATSIM_INLINE void guide(StationId station, const std::vector<PageStream>& streams);
  /// With `prefetch.guide` at `profile`, what the station has first touched since the last call.
  [[nodiscard]] RATSIM_INLINE std::vector<PageStream> take_profile(StationId station);

  /// Offers a request that arrives at `now()` or later. Returns false, and changes nothing, if the
  /// station's input queue is full.
  [[nodiscard]] RATSIM_INLINE bool submit(const Request& request);
  /// Moves to `cycle` and returns what is done by then, in order of done cycle, acceptance and station.
  /// The span lasts until the next `advance` or `drain`. Requests may still arrive in `cycle` itself.
  RATSIM_INLINE std::span<const Completion> advance(Cycles cycle);
  /// Advances until nothing is in flight.
  RATSIM_INLINE std::span<const Completion> drain();

  /// The first cycle to which advancing has any effect; empty when nothing is in flight.
  [[nodiscard]] std::optional<Cycles> next_event() const {
    return idle() ? std::nullopt : std::optional(first_event());
  }
  [[nodiscard]] bool idle() const { return first_event() >= detail::never<Cycles>; }
  [[nodiscard]] Cycles now() const { return now_; }
  /// The requests that have been given and not handed back. Prefetches and shootdowns may go on without any.
  [[nodiscard]] std::uint64_t in_flight() const { return in_flight_; }
  /// The requests that a station has been given, and has not accepted before `now()`.
  [[nodiscard]] RATSIM_INLINE std::size_t queued(StationId station) const;

  /// The station accepts nothing before this cycle. A hit that is certain may put it ahead of `now()`.
  [[nodiscard]] RATSIM_INLINE Cycles free_from(StationId station) const;

  [[nodiscard]] RATSIM_INLINE MmuStats stats() const;
  /// With the outcomes, faults, latency parts and input queue of each station.
  [[nodiscard]] RATSIM_INLINE GpuStats stats_by_station() const;
  /// Starts the peaks of occupancy anew, since subtracting a snapshot cannot.
  RATSIM_INLINE void forget_peaks();

  // The batch calls are for a host that knows each station's arrivals in order. They give the same records,
  // but each goes to `sink` as soon as it is certain, which may be before its cycle. A station's records
  // come in order of done cycle and acceptance. The input queue has no limit, and `sink` must not call back.

  /// Takes requests, each arriving no earlier than `now()` and its station's previous one.
  RATSIM_INLINE void feed(std::span<const Request> requests, BatchSink& sink);
  RATSIM_INLINE void advance(Cycles cycle, BatchSink& sink);
  RATSIM_INLINE void drain(BatchSink& sink);

  template <CompletionSink Sink>
  void feed(std::span<const Request> requests, Sink&& sink) {
    EachRecord<Sink> each(sink);
    feed(requests, each);
  }
  template <CompletionSink Sink>
  void advance(Cycles cycle, Sink&& sink) {
    EachRecord<Sink> each(sink);
    advance(cycle, each);
  }
  template <CompletionSink Sink>
  void drain(Sink&& sink) {
    EachRecord<Sink> each(sink);
    drain(each);
  }

  /// Empty unless the station may run ahead and no records are made. Give the stream back to `end_hits`
  /// before any other call.
  [[nodiscard]] RATSIM_INLINE std::optional<HitStream> begin_hits(StationId station);
  RATSIM_INLINE void end_hits(StationId station, const HitStream& hits);

  /// Moves the stations' queues into the workspace's memory, and out again. A host of many MMUs calls these
  /// around each one's batch, so that the large buffers stay in the cache and each MMU keeps only small ones.
  void borrow_memory(Workspace& workspace) { move_queues(workspace, detail::Loan::begins); }
  void return_memory(Workspace& workspace) { move_queues(workspace, detail::Loan::ends); }
  /// The requests that were accepted ahead of the rest of the MMU, which is a short cut.
  [[nodiscard]] std::uint64_t requests_run_ahead() const { return requests_run_ahead_; }

 private:
  template <CompletionSink Sink>
  class EachRecord final : public BatchSink {
   public:
    explicit EachRecord(Sink& sink) : sink_(&sink) {}
    void take(StationId /*station*/, std::span<const Finished> finished,
              std::span<const Completion> records) override {
      if (records.size() != finished.size()) {
        throw InputError("this call gives records, but HostOptions::records is false");
      }
      for (const Completion& record : records) {
        (*sink_)(record);
      }
    }

   private:
    std::remove_reference_t<Sink>* sink_;
  };
  class Upward;

  RATSIM_INLINE AnyLinkMMU(detail::MmuParts parts, const Config& config, const HostOptions& options);

  [[nodiscard]] Cycles first_event() const { return detail::earlier(next_event_, prompt_.next_event(now_)); }
  [[nodiscard]] RATSIM_INLINE std::uint32_t l1_of(StationId station) const;
  [[nodiscard]] RATSIM_INLINE detail::Station& station_at(StationId number);
  [[nodiscard]] RATSIM_INLINE const detail::Station& station_at(StationId number) const;
  [[nodiscard]] RATSIM_INLINE detail::PrefetchUnit& guided(StationId station);
  [[nodiscard]] RATSIM_INLINE detail::Outputs outputs_for(BatchSink& sink);
  RATSIM_INLINE void move_queues(Workspace& workspace, detail::Loan loan);
  RATSIM_INLINE void check_nothing_ahead() const;
  RATSIM_INLINE void check(const Request& request, Cycles earliest) const;
  RATSIM_INLINE void wake(std::uint32_t l1);
  [[nodiscard]] RATSIM_INLINE bool hit_promptly(const Request& request);
  RATSIM_INLINE void count_prompt_hit(const Completion& record);
  RATSIM_INLINE void deliver_prompt_hits(BatchSink& sink);
  RATSIM_INLINE void check_advance(Cycles cycle) const;
  RATSIM_INLINE void advance_to(Cycles cycle, bool ahead, BatchSink& sink);
  RATSIM_INLINE void run(Cycles last, bool ahead, detail::Outputs& out);

  RATSIM_INLINE void settle(std::uint32_t number, Cycles last, bool ahead, detail::Outputs& out);
  RATSIM_INLINE std::size_t run_ahead(detail::L1Cache& l1, std::span<const Request> requests,
                                      detail::Outputs& out);
  RATSIM_INLINE void deliver(detail::Station& station, Cycles last, detail::Outputs& out);
  [[nodiscard]] RATSIM_INLINE std::span<const Completion> sorted_completions();

  detail::Cloned<detail::LevelChain> levels_;
  std::vector<detail::L1Cache> l1s_;
  // For each L1: its next acceptance or fill, and its `next_event`.
  detail::L1Schedule steps_;
  detail::L1Schedule events_;
  StationId stations_;
  detail::Divisor shared_by_;
  Cycles l1_latency_;
  std::size_t queue_limit_;
  bool checks_;
  bool guided_;
  bool keeps_records_;
  bool short_cuts_;
  bool runs_ahead_ = false;
  bool hears_other_fills_ = false;
  bool hears_ends_ = false;
  Cycles last_submitted_{};
  Cycles run_ahead_to_{};
  Cycles last_delivered_{};
  Cycles now_{};
  Cycles next_event_ = detail::never<Cycles>;
  std::uint64_t in_flight_ = 0;
  std::uint64_t requests_run_ahead_ = 0;
  std::uint64_t shootdowns_ = 0;
  Histogram latency_;
  detail::Pool<Completion> records_;
  Permissions permissions_;
  Workspace workspace_;
  detail::PromptHits prompt_;
  std::vector<Completion> completions_;
};

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/mmu/any_link_mmu-inl.hpp"
#include "ratsim/mmu/any_link_mmu_loop-inl.hpp"
#endif
