#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "ratsim/analytic/detail/chunk_history.hpp"
#include "ratsim/analytic/detail/schedule.hpp"

namespace ratsim::detail::analytic {

/// The rounds of a ring. A rank goes on when its own chunk is complete and its neighbour's is delivered, so
/// the critical path may stay on one link or follow a chunk that misses at every rank.
class RingSchedule {
 public:
  /// `fanouts` are by GPU.
  RingSchedule(const Group& group, std::span<const Fanout> fanouts, const Config& config)
      : config_(&config),
        layout_(config),
        step_(nanos(Clock(config.mmu.clock).time(config.gpu.step_latency))),
        ranks_(static_cast<GpuId>(group.size())),
        ready_(ranks_),
        ideal_ready_(ranks_) {
    for (const GpuId gpu : group) {
      const auto found = std::ranges::find(links_, fanouts[gpu]);
      link_of_.push_back(static_cast<std::size_t>(found - links_.begin()));
      if (found == links_.end()) {
        links_.push_back(fanouts[gpu]);
      }
    }
    stays_.resize(links_.size());
  }

  void add(const Phase& phase) {
    std::vector<ChunkHistory> histories;
    histories.reserve(ranks_);
    for (GpuId chunk = 0; chunk < ranks_; ++chunk) {
      histories.emplace_back(phase, chunk, layout_, *config_);
    }
    rounds_.clear();
    std::vector<GpuId> changes(ranks_);
    current_.assign(links_.size() * ranks_, nullptr);
    const Nanos copy = copy_time(phase.buffer.largest_chunk(), *config_);
    for (GpuId round = 0; round + 1 < ranks_; ++round) {
      for (GpuId chunk = 0; chunk < ranks_; ++chunk) {
        if (changes[chunk] == round) {
          update(phase.buffer, chunk, histories[chunk].warmth(round));
          changes[chunk] = histories[chunk].next_change(round);
        }
      }
      const Nanos pause = phase.reduces || round + 2 < ranks_ ? step_ : Nanos{};
      advance(round + (phase.reduces ? 1 : 0), round == 0 && phase.copies_own ? copy : Nanos{}, pause,
              phase.reduces ? copy : Nanos{});
    }
  }

  /// The link that is slowest over all rounds names the causes. What the critical path gains by leaving it is
  /// due to misses.
  [[nodiscard]] Schedule schedule() const {
    Schedule slowest = stays_.front();
    for (const Schedule& stay : std::span(stays_).subspan(1)) {
      slowest.join(stay);
    }
    const Nanos longer = std::ranges::max(ready_) - slowest.time();
    const Nanos ideal_longer = std::ranges::max(ideal_ready_) - slowest.ideal();
    const bool later = longer - ideal_longer > first_miss_.time && later_miss_.time > Nanos{};
    slowest.add({longer, Resource::latency, (later ? later_miss_ : first_miss_).added_by}, ideal_longer);
    return slowest;
  }

 private:
  /// All that tells one chunk's round from another's on the same link.
  using RoundKey = std::tuple<std::size_t, std::uint32_t, bool, bool, std::uint64_t, std::uint64_t, bool>;

  void update(const ReceiveBuffer& buffer, GpuId chunk, Warmth warmth) {
    const Npa start = buffer.chunk_start(chunk);
    const Bytes page = layout_.page_size();
    const Bytes bytes = share_of(buffer.size, ranks_, chunk);
    const Bytes in_page = start - layout_.start_of_page(start);
    const std::uint64_t crossings = (in_page + bytes - warmth.tail - 1_B) / page;
    const bool empty = bytes == 0_B;
    for (std::size_t link = 0; link < links_.size(); ++link) {
      const bool translated = links_[link].translated() > 0;
      const RoundKey key =
          translated ? RoundKey{link,         warmth.levels,       warmth.in_l2,
                                warmth.in_l1, warmth.tail.count(), crossings > 0 ? in_page.count() + 1 : 0,
                                empty}
                     : RoundKey{link, 0, false, false, 0, 0, empty};
      const auto [found, is_new] = rounds_.try_emplace(key);
      if (is_new && !empty) {
        Exchange exchange{.fanout = links_[link],
                          .chunk = buffer.largest_chunk(),
                          .stride = buffer.stride(),
                          .uniform = buffer.uniform(config_->fabric.request_size),
                          .warmth = warmth};
        if (translated) {
          exchange.sources = {{start, bytes, 0, links_[link].peers[Locality::pod] > 0}};
        }
        found->second = Round(exchange, *config_);
        Bound& worst = warmth.levels == 0 && !warmth.in_l2 ? first_miss_ : later_miss_;
        worst = longest(
            {worst, {found->second.added(), Resource::none, found->second.translated.complete.added_by}});
      }
      current_[link * ranks_ + chunk] = &found->second;
    }
  }

  /// Each rank sends the chunk that is `lag` places behind it, and takes at least `least` for its own copy.
  void advance(GpuId lag, Nanos least, Nanos pause, Nanos reduction) {
    const auto round_of = [&](GpuId rank) -> const Round& {
      return *current_[link_of_[rank] * ranks_ + (rank >= lag ? rank - lag : rank + ranks_ - lag)];
    };
    Nanos delivered = ready_.back() + round_of(ranks_ - 1).translated.delivered;
    Nanos ideal_delivered = ideal_ready_.back() + round_of(ranks_ - 1).ideal.delivered;
    const auto step = [&](Nanos& ready, Nanos& from_behind, const Milestones& own) {
      const Nanos next =
          std::max(ready + std::max(own.complete.time, least), from_behind) + pause + reduction;
      from_behind = ready + own.delivered;
      ready = next;
    };
    std::size_t link = 0;
    for (GpuId rank = 0; rank < ranks_; ++rank) {
      const Round& round = round_of(rank);
      step(ready_[rank], delivered, round.translated);
      step(ideal_ready_[rank], ideal_delivered, round.ideal);
      // Links are numbered in the order in which they first occur.
      if (link_of_[rank] == link) {
        Schedule& stay = stays_[link++];
        stay.add(longest({round.translated.complete, {least, Resource::copy_engine}}),
                 std::max(round.ideal.complete.time, least));
        stay.pass({pause, Resource::latency});
        stay.pass({reduction, Resource::copy_engine});
        stay.count(round, 1);
      }
    }
  }

  const Config* config_;
  TableLayout layout_;
  Nanos step_;
  GpuId ranks_;
  /// The kinds of link, and each rank's to the next.
  std::vector<Fanout> links_;
  std::vector<std::size_t> link_of_;
  /// For each kind, the path that stays on its first link.
  std::vector<Schedule> stays_;
  /// When each rank can begin its next round.
  std::vector<Nanos> ready_;
  std::vector<Nanos> ideal_ready_;
  std::map<RoundKey, Round> rounds_;
  /// By kind of link and chunk.
  std::vector<const Round*> current_;
  /// The most that translation adds to a round: with cold walk caches, and later.
  Bound first_miss_;
  Bound later_miss_;
};

}  // namespace ratsim::detail::analytic
