#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "ratsim/workload/detail/roofline.hpp"
#include "ratsim/workload/llm/parallelism.hpp"

namespace ratsim::detail {

/// How long one GPU computes in each part of a layer.
class KernelTimes {
 public:
  KernelTimes(const Llm& shape, const Parallelism& split, const Config& config)
      : roofline_(config),
        weight_size_(static_cast<double>(shape.model.weight_size.count())),
        expert_weights_(3.0 * shape.model.hidden * shape.model.width) {
    const Model& model = shape.model;
    const bool decode = shape.phase == LlmPhase::decode;
    const double tokens = split.tokens;
    const double ranks = split.tensor;
    // A norm with its residual reads two values of 16 bits and writes two, and every rank does all of it.
    const Picoseconds norm = roofline_.time(0, 8 * tokens * model.hidden);
    const double seen = decode ? shape.context : std::min<double>(shape.context, tokens) / 2;
    const double cached =
        static_cast<double>(model.kv_bytes.count()) / std::min(split.tensor, model.attention.kv_heads);
    const double outputs = decode ? tokens : std::ceil(tokens / shape.context);
    attention = norm + matrices(model.attention.weights(model.hidden) / ranks, tokens) +
                roofline_.time(tokens * seen * model.attention.pair_operations(decode) / ranks,
                               tokens * (decode ? seen : 1) * cached) +
                matrices(1.0 * model.vocabulary * model.hidden / ranks, outputs) / model.layers;
    dense = norm + matrices(3.0 * model.hidden * model.dense_width / ranks, tokens);
    const double shared = 3.0 * model.hidden * model.shared_width;
    before_dispatch = norm / split.tensor + matrices(shared, std::ceil(tokens / ranks));
    if (model.experts > 0) {
      const double busy = model.experts * (1 - std::pow(1 - 1.0 * model.top_k / model.experts, tokens));
      split_experts =
          norm + matrices(shared / ranks, tokens) + experts(tokens * model.top_k / ranks, busy / ranks);
    }
  }

  /// For this many picks of `busy` experts.
  [[nodiscard]] Picoseconds experts(double picks, double busy) const {
    return roofline_.time(expert_weights_ * picks * weight_size_, expert_weights_ * busy * weight_size_);
  }

  /// With this layer's share of the output head.
  Picoseconds attention;
  Picoseconds dense;
  /// The shared experts, on this rank's share of the tokens.
  Picoseconds before_dispatch;
  /// All experts, if they are split like a dense layer.
  Picoseconds split_experts;

 private:
  /// A weight takes two operations for a token, which count as one at 8 bits.
  [[nodiscard]] Picoseconds matrices(double weights, double tokens) const {
    return roofline_.time(weights * tokens * weight_size_, weights * weight_size_);
  }

  Roofline roofline_;
  double weight_size_;
  double expert_weights_;
};

}  // namespace ratsim::detail
