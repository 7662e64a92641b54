// The work that the words of the engine's command line stand for.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "arguments.hpp"
#include "ratsim/core/detail/mix.hpp"
#include "ratsim/sim/arrival.hpp"
#include "ratsim/sim/pod.hpp"
#include "ratsim/workload/alltoall.hpp"
#include "ratsim/workload/collective.hpp"
#include "ratsim/workload/moe.hpp"
#include "ratsim/workload/random_access.hpp"

namespace pod_bench {

class Case {
 public:
  Case(const Arguments& arguments, std::vector<std::string_view> words)
      : gpus_(arguments.gpus), size_(arguments.bytes), words_(std::move(words)) {
    // The release's default was unlimited.
    config_.fabric.credits = 512;
    for (const std::string_view word : words_) {
      read(word);
    }
    if (has("both") && !has("moe")) {
      throw ratsim::InputError("both needs moe");
    }
    if (is_trace() && (has("threads=2") || has("plain") || has("own"))) {
      throw ratsim::InputError("threads=2, plain and own do not apply to a replay");
    }
  }

  [[nodiscard]] bool has(std::string_view word) const { return std::ranges::count(words_, word) > 0; }
  [[nodiscard]] bool is_trace() const { return has("replay") || has("scattered"); }
  [[nodiscard]] ratsim::GpuId gpus() const { return gpus_; }
  [[nodiscard]] const ratsim::Config& config() const { return config_; }

  [[nodiscard]] ratsim::Workload workload() const {
    using namespace ratsim;
    if (has("moe")) {
      return moe(deepep());
    }
    if (has("random") || has("chase")) {
      return random_access({.gpus = gpus_,
                            .footprint = 16_GiB,
                            .count = static_cast<std::uint32_t>(size_ / 256_B),
                            .in_flight = has("chase") ? 1 : 256});
    }
    if (has("ring")) {
      return collective({.gpus = gpus_, .size = size_ / 2, .algorithm = Algorithm::ring});
    }
    return alltoall({.gpus = gpus_, .size = size_});
  }

  /// In order of arrival.
  [[nodiscard]] std::vector<ratsim::Arrival> trace() const {
    return has("scattered") ? scattered() : recorded();
  }

 private:
  void read(std::string_view word) {
    constexpr std::string_view credits = "credits=";
    const std::vector<std::string_view> others = {"moe",   "both",   "random",    "chase",
                                                  "ring",  "replay", "scattered", "threads=2",
                                                  "plain", "own",    "export"};
    if (word == "unlimited") {
      config_.fabric.credits = ratsim::unlimited;
    } else if (word.starts_with(credits)) {
      const std::optional<std::uint64_t> count =
          parse_count(word.substr(credits.size()), std::numeric_limits<std::uint32_t>::max());
      if (!count) {
        throw ratsim::InputError(std::string(word) + " needs a positive count");
      }
      config_.fabric.credits = static_cast<std::uint32_t>(*count);
    } else if (std::ranges::count(others, word) == 0) {
      throw ratsim::InputError(std::string(word) + " is not known");
    }
  }

  /// A layer of 128 tokens dispatches about 7 MiB. A smaller case has two layers of fewer tokens.
  [[nodiscard]] ratsim::Moe deepep() const {
    using namespace ratsim;
    Moe shape;
    shape.gpus = gpus_;
    shape.layout = MoeLayout::deepep;
    shape.phases = has("both") ? MoePhases::both : MoePhases::dispatch;
    if (size_ >= 7_MiB) {
      shape.layers = static_cast<std::uint32_t>(size_ / 7_MiB);
    } else {
      shape.layers = 2;
      shape.tokens = std::max(1U, static_cast<std::uint32_t>(size_ * 128 / 14_MiB));
    }
    return shape;
  }

  [[nodiscard]] std::vector<ratsim::Arrival> recorded() const {
    using namespace ratsim;
    std::vector<Arrival> rows;
    const auto record = [&rows](const Completion& done, GpuId destination) {
      rows.push_back({.request = done.request, .destination = destination});
    };
    Pod<DefaultPolicy, decltype(record)> pod(config_, {.gpus = gpus_}, record);
    pod.launch(workload());
    pod.drain();
    return rows;
  }

  /// Everything is drawn at random, from twice the pages that an L1 holds. A GPU gets a row every four
  /// cycles.
  [[nodiscard]] std::vector<ratsim::Arrival> scattered() const {
    using namespace ratsim;
    std::vector<Arrival> rows(size_ / 256_B * gpus_);
    for (std::uint64_t row = 0; row < rows.size(); ++row) {
      const std::uint64_t dice = detail::mix(row);
      rows[row] = {.request = {.npa = Npa((dice >> 45U) * 256),
                               .arrival = Cycles(row * 4 / gpus_),
                               .station = static_cast<StationId>(dice % 16),
                               .source = static_cast<GpuId>(dice / 16 % gpus_)},
                   .destination = static_cast<GpuId>(dice / 16 / gpus_ % gpus_)};
    }
    return rows;
  }

  ratsim::GpuId gpus_;
  ratsim::Bytes size_;
  std::vector<std::string_view> words_;
  ratsim::Config config_;
};

}  // namespace pod_bench
