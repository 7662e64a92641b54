#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "ratsim/workload/detail/deepep_v2.hpp"
#include "ratsim/workload/detail/packed_exchange.hpp"
#include "ratsim/workload/moe_shape.hpp"

namespace ratsim::detail {

/// The traffic of one layer's dispatch and combine, in each layout.
class MoeCalls {
 public:
  MoeCalls(const Moe& shape, Bytes page)
      : shape_(&shape),
        page_(page),
        gpus_(shape.gpus),
        experts_(shape.model.experts),
        local_(experts_ / gpus_),
        picks_(std::size_t{shape.tokens} * shape.model.top_k),
        scales_(4 * ((shape.model.hidden + 127) / 128)),
        combined_(2 * std::uint64_t{shape.model.hidden}),
        dispatched_(shape.fp8_dispatch ? Bytes(shape.model.hidden) + scales_ : combined_) {
    if (shape.layout == MoeLayout::tutel && shape.capacity != 0 && slots_at(std::abs(shape.capacity)) == 0) {
      throw InputError("capacity: leaves an expert no slot");
    }
  }

  /// `chosen` has the picks of each token of each GPU.
  void route(std::vector<ExpertId> chosen) {
    chosen_ = std::move(chosen);
    counts_.assign(std::size_t{gpus_} * experts_, 0);
    for (std::size_t at = 0; at < chosen_.size(); ++at) {
      if (chosen_[at] != no_expert) {
        ++counts_[at / picks_ * experts_ + chosen_[at]];
      }
    }
    const std::uint64_t busiest = std::ranges::max(counts_);
    const double factor = shape_->capacity;
    slots_ = factor > 0 ? slots_at(factor) : std::min(busiest, factor < 0 ? slots_at(-factor) : busiest);
  }

  /// What a GPU's experts work on. Tutel's empty slots count.
  [[nodiscard]] std::uint64_t expert_tokens(GpuId gpu) const {
    std::uint64_t total = 0;
    for (GpuId home = 0; home < gpus_; ++home) {
      total += tokens_between(home, gpu, UINT64_MAX);
    }
    return shape_->layout == MoeLayout::tutel ? slots_ * experts_ : total;
  }

  /// How many of a GPU's experts have any token, so that their weights are read.
  [[nodiscard]] ExpertId busy_experts(GpuId gpu) const {
    ExpertId busy = 0;
    for (ExpertId expert = gpu * local_; expert < (gpu + 1) * local_; ++expert) {
      bool any = false;
      for (GpuId home = 0; home < gpus_ && !any; ++home) {
        any = count(home, expert) > 0;
      }
      busy += any ? 1 : 0;
    }
    return busy;
  }

  void add(Rounds& rounds, bool combine) {
    switch (shape_->layout) {
      case MoeLayout::packed:
        add_packed(rounds, combine);
        break;
      case MoeLayout::tutel:
        add_tutel(rounds, combine);
        break;
      case MoeLayout::deepep:
        add_deepep(rounds, combine);
        break;
      case MoeLayout::deepep_v2:
        add_deepep_v2(rounds, combine);
        break;
    }
    rounds.end_round();
    ++calls_;
  }

 private:
  [[nodiscard]] std::uint64_t slots_at(double factor) const {
    const std::uint32_t even = (shape_->tokens + experts_ - 1) / experts_;
    return shape_->model.top_k * static_cast<std::uint64_t>(factor * even);
  }

  [[nodiscard]] std::uint64_t count(GpuId home, ExpertId expert) const {
    return counts_[std::size_t{home} * experts_ + expert];
  }

  [[nodiscard]] std::uint64_t tokens_between(GpuId home, GpuId host, std::uint64_t most_each) const {
    std::uint64_t total = 0;
    for (ExpertId expert = host * local_; expert < (host + 1) * local_; ++expert) {
      total += std::min(count(home, expert), most_each);
    }
    return total;
  }

  /// Where this call's allocation starts, if each has `size`.
  [[nodiscard]] Npa allocation(Bytes size) const {
    const Wide start = Wide{round_up(size, page_).count()} * (shape_->fresh_buffers ? calls_ : 0);
    return Npa(static_cast<std::uint64_t>(std::min<Wide>(start, max_ticks)));
  }

  /// The dispatch buffer and then the combine buffer, each for this many tokens.
  [[nodiscard]] Npa buffer(bool combine, std::uint64_t dispatch_tokens, std::uint64_t combine_tokens) const {
    const Bytes first = round_up(dispatched_ * dispatch_tokens, page_);
    return allocation(first + combined_ * combine_tokens) + (combine ? first : 0_B);
  }

  void add_packed(Rounds& rounds, bool combine) {
    const std::uint32_t top_k = shape_->model.top_k;
    TrafficMatrix matrix(gpus_, std::vector<Bytes>(gpus_));
    std::vector<std::size_t> last_token(gpus_, SIZE_MAX);
    for (std::size_t at = 0; at < chosen_.size(); ++at) {
      if (chosen_[at] == no_expert) {
        continue;
      }
      const std::size_t home = at / picks_;
      const GpuId host = chosen_[at] / local_;
      if (std::exchange(last_token[host], at / top_k) != at / top_k || !shape_->once_per_gpu) {
        (combine ? matrix[host][home] : matrix[home][host]) += combine ? combined_ : dispatched_;
      }
    }
    send_packed(rounds, matrix, checked_group({}, gpus_),
                buffer(combine, std::uint64_t{gpus_} * shape_->tokens * std::min(top_k, local_), picks_));
  }

  void add_tutel(Rounds& rounds, bool combine) {
    const std::uint64_t most = experts_ * (shape_->capacity > 0 ? slots_ : shape_->tokens);
    const Npa start = buffer(combine, most, most);
    const Bytes message = combine ? combined_ : dispatched_;
    const Bytes chunk = message * (slots_ * local_);
    for (GpuId from = 0; from < gpus_; ++from) {
      for (GpuId to = 0; to < gpus_; ++to) {
        const std::uint64_t filled =
            combine ? tokens_between(to, from, slots_) : tokens_between(from, to, slots_);
        rounds.send({.source = from,
                     .destination = to,
                     .npa = start + chunk * from,
                     .bytes = chunk,
                     .flag_bytes = chunk - message * filled});
      }
    }
  }

  void add_deepep_v2(Rounds& rounds, bool combine) {
    const Bytes scales = shape_->fp8_dispatch ? scales_ : 0_B;
    DeepEpV2 calls(*shape_, dispatched_ - scales, scales, rounds);
    calls.add(combine, chosen_, allocation(calls.allocation()));
  }

  /// DeepEP V1 in its low-latency mode. The allocation holds two signal arrays, two send areas and two
  /// receive areas, and calls alternate.
  void add_deepep(Rounds& rounds, bool combine) {
    const Bytes signals = round_up(flag * experts_, 128_B);
    const Bytes area =
        std::max(combined_ + scales_, dispatched_ + header) * (std::uint64_t{experts_} * shape_->tokens);
    const Npa start = allocation(2 * signals + 4 * area);
    const Npa flags = start + signals * (calls_ % 2);
    const Npa received = start + 2 * signals + area * (2 + calls_ % 2);
    std::vector<std::vector<Dependency>> data(combine ? experts_ : 0);
    for (GpuId home = 0; home < gpus_; ++home) {
      combine ? combine_to(rounds, home, received, flags, data)
              : dispatch_from(rounds, home, received, flags);
    }
  }

  void dispatch_from(Rounds& rounds, GpuId home, Npa received, Npa flags) {
    const Bytes message = header + dispatched_;
    std::vector<Dependency> data;
    for (ExpertId expert = 0; expert < experts_; ++expert) {
      const std::uint64_t cell = std::uint64_t{expert % local_} * gpus_ + home;
      data.clear();
      if (const std::uint64_t tokens = count(home, expert); tokens > 0) {
        data.emplace_back(rounds.start({.source = home,
                                        .destination = expert / local_,
                                        .npa = received + message * (cell * shape_->tokens),
                                        .bytes = message * tokens}));
      }
      rounds.signal(
          {.source = home, .destination = expert / local_, .npa = flags + flag * cell, .bytes = flag}, data);
    }
  }

  /// `data` is an empty list for each expert, and is left so.
  void combine_to(Rounds& rounds, GpuId home, Npa received, Npa flags,
                  std::vector<std::vector<Dependency>>& data) {
    for (std::size_t pick = 0; pick < picks_; ++pick) {
      const ExpertId expert = chosen_[home * picks_ + pick];
      if (expert == no_expert) {
        continue;
      }
      const std::uint64_t slot = std::uint64_t{expert} * shape_->tokens + pick / shape_->model.top_k;
      data[expert].emplace_back(rounds.start({.source = expert / local_,
                                              .destination = home,
                                              .npa = received + (combined_ + scales_) * slot,
                                              .bytes = combined_}));
    }
    for (ExpertId expert = 0; expert < experts_; ++expert) {
      rounds.signal(
          {.source = expert / local_, .destination = home, .npa = flags + flag * expert, .bytes = flag},
          data[expert]);
      data[expert].clear();
    }
  }

  static constexpr Bytes header = 16_B;
  static constexpr Bytes flag = 4_B;

  const Moe* shape_;
  Bytes page_;
  GpuId gpus_;
  ExpertId experts_;
  ExpertId local_;
  std::size_t picks_;  // of one GPU
  Bytes scales_;
  Bytes combined_;
  Bytes dispatched_;
  std::vector<ExpertId> chosen_;
  std::vector<std::uint32_t> counts_;  // by home GPU and expert
  std::uint64_t slots_ = 0;
  std::uint64_t calls_ = 0;
};

}  // namespace ratsim::detail
