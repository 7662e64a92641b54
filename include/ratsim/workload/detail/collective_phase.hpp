#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "ratsim/workload/alltoall.hpp"
#include "ratsim/workload/detail/rounds.hpp"

namespace ratsim::detail {

/// The sum of the shares before this rank's.
[[nodiscard]] constexpr Bytes offset_of(Bytes total, GpuId ranks, GpuId rank) {
  return total / ranks * rank + Bytes(std::min<std::uint64_t>(rank, total.count() % ranks));
}

/// The rounds of one phase of a collective, among GPUs that share out the `size` bytes at `output`.
class Phase {
 public:
  enum class Style : std::uint8_t { direct, ring, in_switch };

  Phase(Rounds& rounds, Group group, Npa output, Bytes size, Style style)
      : rounds_(&rounds),
        group_(std::move(group)),
        ranks_(static_cast<GpuId>(group_.size())),
        output_(output),
        size_(size),
        style_(style) {}

  [[nodiscard]] Style style() const { return style_; }

  /// In the switch, the ranks' inputs are taken to lie in scratch, each share as far in as in the output.
  void reduce_scatter(Npa scratch) {
    if (style_ == Style::in_switch) {
      reduce_in_switch(scratch, false);
    } else {
      style_ == Style::ring ? reduce_by_ring(scratch) : reduce_directly(scratch);
    }
  }
  /// Without `copies_own`, each rank's share is in its output already.
  void all_gather(bool copies_own) {
    if (style_ == Style::in_switch) {
      for (GpuId from = 0; from < ranks_; ++from) {
        multicast(from, output_ + offset(from), share(from));
      }
      rounds_->end_round();
    } else {
      style_ == Style::ring ? gather_by_ring(copies_own) : gather_directly(copies_own);
    }
  }
  void broadcast(GpuId root) {
    if (style_ == Style::in_switch) {
      multicast(root, output_, size_);
      rounds_->end_round();
    } else {
      style_ == Style::ring ? broadcast_by_ring(root) : broadcast_directly(root);
    }
  }
  void all_reduce_in_switch(Npa input) { reduce_in_switch(input, true); }
  /// Its addresses are those of a direct all-gather.
  void all_to_all() { gather_directly(true); }

 private:
  [[nodiscard]] Bytes share(GpuId rank) const { return share_of(size_, ranks_, rank); }
  [[nodiscard]] Bytes offset(GpuId rank) const { return offset_of(size_, ranks_, rank); }
  [[nodiscard]] GpuId behind(GpuId rank, GpuId places) const { return (rank + ranks_ - places) % ranks_; }

  void send(GpuId from, GpuId to, Npa npa, Bytes bytes) {
    rounds_->send({.source = group_[from], .destination = group_[to], .npa = npa, .bytes = bytes});
  }

  void pass_on(GpuId from, Npa buffer, GpuId chunk) {
    send(from, (from + 1) % ranks_, buffer + offset(chunk), share(chunk));
  }

  void multicast(GpuId from, Npa npa, Bytes bytes, const std::vector<Dependency>& after = {}) {
    if (bytes > 0_B) {
      rounds_->await_multicast(
          rounds_->start_multicast({.source = group_[from], .npa = npa, .bytes = bytes}, group_, after),
          group_);
    }
  }

  /// Loads fill the links towards the switch and stores those from it, so pieces let the two overlap.
  void reduce_in_switch(Npa input, bool gathers) {
    rounds_->meet(group_);
    for (GpuId rank = 0; rank < ranks_ && share(rank) > 0_B; ++rank) {
      const auto pieces =
          static_cast<GpuId>(gathers ? std::clamp<std::uint64_t>(share(rank) / 128_KiB, 1, 32) : 1);
      std::vector<Dependency> loads;
      for (GpuId piece = 0; piece < pieces; ++piece) {
        const Bytes start = offset(rank) + offset_of(share(rank), pieces, piece);
        const Bytes bytes = share_of(share(rank), pieces, piece);
        const StepId load = rounds_->start_multicast(
            {.source = group_[rank], .npa = input + start, .bytes = bytes, .op = Op::load}, group_,
            piece < 2 ? std::vector<Dependency>() : std::vector{loads[piece - 2]});
        loads.push_back(Dependency(load, Milestone::complete).immediately());
        gathers ? multicast(rank, output_ + start, bytes, {loads.back()}) : rounds_->await_at_source(load);
      }
    }
    rounds_->end_round();
  }

  void gather_directly(bool copies_own) {
    for (GpuId from = 0; from < ranks_; ++from) {
      for (GpuId to = 0; to < ranks_; ++to) {
        send(from, to, output_ + offset(from), from != to || copies_own ? share(from) : 0_B);
      }
    }
    rounds_->end_round();
  }

  void gather_by_ring(bool copies_own) {
    for (GpuId rank = 0; copies_own && rank < ranks_; ++rank) {
      send(rank, rank, output_ + offset(rank), share(rank));
    }
    for (GpuId round = 0; round + 1 < ranks_; ++round) {
      for (GpuId from = 0; from < ranks_; ++from) {
        pass_on(from, output_, behind(from, round));
      }
      rounds_->end_round();
    }
    rounds_->end_round();
  }

  void reduce_directly(Npa scratch) {
    for (GpuId from = 0; from < ranks_; ++from) {
      for (GpuId to = 0; to < ranks_; ++to) {
        send(from, to, scratch + share(to) * from, from == to ? 0_B : share(to));
      }
    }
    rounds_->end_round();
    for (GpuId rank = 0; rank < ranks_; ++rank) {
      rounds_->reduce(group_[rank], share(rank) * (ranks_ - 1));
    }
  }

  void reduce_by_ring(Npa scratch) {
    for (GpuId round = 1; round < ranks_; ++round) {
      for (GpuId from = 0; from < ranks_; ++from) {
        pass_on(from, scratch, behind(from, round));
      }
      rounds_->end_round();
      for (GpuId rank = 0; rank < ranks_; ++rank) {
        rounds_->reduce(group_[rank], share(behind(rank, round + 1)));
      }
    }
  }

  void broadcast_directly(GpuId root) {
    for (GpuId to = 0; to < ranks_; ++to) {
      send(root, to, output_, to == root ? 0_B : size_);
    }
    rounds_->end_round();
  }

  /// Each rank passes a chunk on in the round after it got it.
  void broadcast_by_ring(GpuId root) {
    for (GpuId round = 0; round + 2 < 2 * ranks_; ++round) {
      for (GpuId hop = round < ranks_ ? 0 : round - ranks_ + 1; hop <= round && hop + 1 < ranks_; ++hop) {
        pass_on((root + hop) % ranks_, output_, round - hop);
      }
      rounds_->end_round();
    }
  }

  Rounds* rounds_;
  Group group_;
  GpuId ranks_;
  Npa output_;
  Bytes size_;
  Style style_;
};

}  // namespace ratsim::detail
