#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

#include "ratsim/core/detail/random.hpp"
#include "ratsim/core/error.hpp"

namespace ratsim {

using ExpertId = std::uint32_t;

inline constexpr ExpertId max_experts = 1U << 16U;
/// A recorded choice that goes nowhere, as of a padding token. Recordings write it as -1.
inline constexpr ExpertId no_expert = std::numeric_limits<ExpertId>::max();

/// How tokens choose experts. With nothing set, every choice is equally likely.
struct ExpertRouting {
  /// The busiest expert's load over the mean. Loads fall by Zipf's law, in another order in each layer.
  std::optional<double> skew{};
  /// Each expert's relative load, for each layer; the layers repeat if there are too few.
  std::vector<std::vector<double>> loads{};
  /// Recorded choices, `top_k` for each token, with `no_expert` for any gaps. They are dealt out in order,
  /// and repeat at the end.
  std::vector<ExpertId> choices{};
  /// What a recording shows of its model.
  std::optional<ExpertId> experts{};
  std::optional<std::uint32_t> top_k{};
  /// The recording names only the experts that were used, so its model may have more. Those have no load.
  bool omits_unused = false;
  /// The experts form this many equal groups, and a token first chooses `token_nodes` of those.
  std::uint32_t nodes = 1;
  std::uint32_t token_nodes = 1;
};

namespace detail {

[[nodiscard]] inline std::vector<double> zipf_loads(ExpertId experts, double skew) {
  std::vector<double> loads(experts);
  double low = 0;
  double high = 64;
  for (int halving = 0; halving < 48; ++halving) {
    const double exponent = (low + high) / 2;
    for (ExpertId rank = 0; rank < experts; ++rank) {
      loads[rank] = std::pow(rank + 1.0, -exponent);
    }
    (experts / std::accumulate(loads.begin(), loads.end(), 0.0) > skew ? high : low) = exponent;
  }
  return loads;
}

/// Draws each token's experts, all different.
class ExpertChooser {
 public:
  ExpertChooser(const ExpertRouting& routing, ExpertId experts, std::uint32_t top_k, std::uint64_t seed)
      : routing_(&routing), top_k_(top_k), seed_(seed), random_(seed), order_(experts) {
    std::iota(order_.begin(), order_.end(), ExpertId{0});
    if ((routing.skew ? 1 : 0) + (routing.loads.empty() ? 0 : 1) + (routing.choices.empty() ? 0 : 1) > 1) {
      throw InputError("routing is by a skew, by loads or by recorded choices, and by only one of them");
    }
    if (routing.skew) {
      const double most = static_cast<double>(experts) / top_k;
      if (std::isnan(*routing.skew) || *routing.skew < 1 || *routing.skew > most) {
        throw InputError(
            fmt::format("skew: must be from 1 to {:g}, at which every token picks the busiest expert", most));
      }
      zipf_ = zipf_loads(experts, *routing.skew);
    }
    check_choices();
    if (limited() &&
        (!routing.choices.empty() || routing.token_nodes * std::uint64_t{experts / routing.nodes} < top_k)) {
      throw InputError(routing.choices.empty()
                           ? fmt::format("token_nodes: {} of {} nodes hold fewer than a token's {} experts",
                                         routing.token_nodes, routing.nodes, top_k)
                           : "token_nodes: recorded choices cannot be limited to some nodes");
    }
  }

  /// `top_k` experts for each of `tokens`.
  [[nodiscard]] std::vector<ExpertId> choose(std::uint32_t layer, std::size_t tokens) {
    const std::vector<std::uint64_t> weights = weights_of(layer);
    const std::uint64_t total = std::accumulate(weights.begin(), weights.end(), std::uint64_t{0});
    std::vector<ExpertId> chosen;
    chosen.reserve(tokens * top_k_);
    for (std::size_t token = 0; token < tokens; ++token) {
      if (limited()) {
        choose_on_nodes(weights, chosen);
        continue;
      }
      if (!weights.empty()) {
        choose_by_weight(weights, total, top_k_, order_, chosen);
        continue;
      }
      for (std::uint32_t pick = 0; pick < top_k_; ++pick) {
        const std::vector<ExpertId>& recorded = routing_->choices;
        chosen.push_back(recorded.empty() ? random_.draw(order_, pick)
                                          : recorded[replayed_++ % recorded.size()]);
      }
    }
    return chosen;
  }

 private:
  [[nodiscard]] bool limited() const { return routing_->token_nodes < routing_->nodes; }

  /// Nodes are chosen by their experts' load, and then experts among those.
  void choose_on_nodes(std::span<const std::uint64_t> weights, std::vector<ExpertId>& chosen) {
    const auto first_of = [&](std::uint64_t node) {
      return static_cast<ExpertId>(node * order_.size() / routing_->nodes);
    };
    std::vector<ExpertId> nodes(routing_->nodes);
    std::iota(nodes.begin(), nodes.end(), ExpertId{0});
    std::vector<std::uint64_t> loads;
    for (const ExpertId node : weights.empty() ? std::span<ExpertId>() : nodes) {
      loads.push_back(std::reduce(weights.begin() + first_of(node), weights.begin() + first_of(node + 1)));
    }
    std::vector<ExpertId> picked;
    choose_among(loads, routing_->token_nodes, nodes, picked);
    std::vector<ExpertId> experts;
    for (const ExpertId node : picked) {
      for (ExpertId expert = first_of(node); expert < first_of(node + 1); ++expert) {
        experts.push_back(expert);
      }
    }
    choose_among(weights, top_k_, experts, chosen);
  }

  /// With no weights, all are equally likely.
  void choose_among(std::span<const std::uint64_t> weights, std::uint32_t count, std::vector<ExpertId>& among,
                    std::vector<ExpertId>& chosen) {
    std::uint64_t total = 0;
    for (const ExpertId one : weights.empty() ? std::span<ExpertId>() : among) {
      total += weights[one];
    }
    if (total > 0) {
      choose_by_weight(weights, total, count, among, chosen);
      return;
    }
    for (std::uint32_t pick = 0; pick < count; ++pick) {
      chosen.push_back(random_.draw(among, pick));
    }
  }

  void check_choices() const {
    const std::vector<ExpertId>& recorded = routing_->choices;
    if (recorded.size() % top_k_ != 0) {
      throw InputError(fmt::format("the routing's {} choices do not make whole tokens of top-{}",
                                   recorded.size(), top_k_));
    }
    std::vector<std::size_t> last_token(order_.size(), SIZE_MAX);
    for (std::size_t at = 0; at < recorded.size(); ++at) {
      if (recorded[at] == no_expert) {
        continue;
      }
      if (recorded[at] >= order_.size()) {
        throw InputError(
            fmt::format("the routing names expert {}, but there are {}", recorded[at], order_.size()));
      }
      if (std::exchange(last_token[recorded[at]], at / top_k_) == at / top_k_) {
        throw InputError(fmt::format("at top-{}, token {} of the routing picks expert {} twice", top_k_,
                                     at / top_k_, recorded[at]));
      }
    }
  }

  [[nodiscard]] std::vector<std::uint64_t> weights_of(std::uint32_t layer) const {
    std::vector<double> loads =
        routing_->loads.empty() ? zipf_ : routing_->loads[layer % routing_->loads.size()];
    if (routing_->loads.empty() && loads.empty()) {
      return {};
    }
    if (routing_->omits_unused && loads.size() < order_.size()) {
      loads.resize(order_.size());
    }
    Random shuffler(mix(seed_) + layer);
    for (std::size_t at = 0; at < zipf_.size(); ++at) {
      shuffler.draw(loads, at);
    }
    const double sum = std::accumulate(loads.begin(), loads.end(), 0.0);
    if (loads.size() != order_.size() || !std::isnormal(sum) || std::ranges::min(loads) < 0) {
      throw InputError(
          fmt::format("each layer of the routing needs {} loads from 0 up, and not all 0", order_.size()));
    }
    if (const double busiest = std::ranges::max(loads) / sum; busiest * top_k_ > 1.000001) {
      throw InputError(
          fmt::format("an expert has {:.1f}% of the routing's load, which top-{} cannot give; name their "
                      "model, or set top_k",
                      100 * busiest, top_k_));
    }
    std::vector<std::uint64_t> weights(loads.size());
    std::ranges::transform(loads, weights.begin(),
                           [sum](double load) { return static_cast<std::uint64_t>(load / sum * 0x1p40); });
    return weights;
  }

  /// Systematic sampling over a random order. Drawing one by one without replacement would flatten the loads.
  void choose_by_weight(std::span<const std::uint64_t> weights, std::uint64_t total, std::uint32_t count,
                        std::vector<ExpertId>& among, std::vector<ExpertId>& chosen) {
    std::uint64_t reached = 0;
    std::uint64_t mark = random_.below(total);
    for (std::size_t at = 0, wanted = count; wanted > 0; ++at) {
      const ExpertId expert = random_.draw(among, at);
      reached += weights[expert] * count;
      if (reached > mark || among.size() - at == wanted) {
        chosen.push_back(expert);
        mark += total;
        --wanted;
      }
    }
  }

  const ExpertRouting* routing_;
  std::uint32_t top_k_;
  std::uint64_t seed_;
  Random random_;
  std::vector<ExpertId> order_;
  std::vector<double> zipf_;
  std::size_t replayed_ = 0;
};

}  // namespace detail
}  // namespace ratsim
