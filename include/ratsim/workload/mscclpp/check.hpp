#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

#include "ratsim/core/parse.hpp"
#include "ratsim/workload/mscclpp/plan.hpp"
#include "ratsim/workload/thread_blocks/scheduler.hpp"

// Checks a plan against a size without running it, and lists what the import assumes.
namespace ratsim::mscclpp::detail {

template <std::invocable<const Stage&, const Operation&> Visit>
void for_each_operation(const Plan& plan, Visit&& visit) {
  for (const Gpu& gpu : plan.gpus) {
    for (const Block& block : gpu.blocks) {
      for (const Stage& stage : block) {
        for (const Operation& operation : stage.operations) {
          visit(stage, operation);
        }
      }
    }
  }
}

[[nodiscard]] inline bool uses_packets(const Operation& operation) {
  // Only the first two operands of a side decide, so that this stays cheap however many there are.
  const auto leads_with_packets = [](const std::vector<Operand>& side) {
    return (!side.empty() && side[0].packets) || (side.size() > 1 && side[1].packets);
  };
  return leads_with_packets(operation.sources) || leads_with_packets(operation.destinations);
}

[[nodiscard]] inline std::uint64_t rounds_of(const Stage& stage, Bytes chunk) {
  if (stage.operations.empty()) {
    return 0;
  }
  return stage.unit == 0_B ? 1 : ratsim::detail::round_up(chunk * stage.chunks, stage.unit) / stage.unit;
}

[[nodiscard]] inline Bytes checked_chunk(const Plan& plan, Bytes size) {
  std::uint32_t chunks = 0;
  for (const Gpu& gpu : plan.gpus) {
    chunks = std::max({chunks, gpu.input_chunks, gpu.output_chunks});
  }
  if (chunks == 0) {
    throw InputError("gpus: no GPU has any input or output chunks");
  }
  if (size == 0_B || size > 1024_GiB || plan.alignment == 0_B) {
    throw InputError("the size of a plan is from 1B to 1TiB, and its alignment is above zero");
  }
  if (size % (plan.alignment * chunks) != 0_B) {
    const Bytes round_chunk(std::lcm(plan.alignment.count(), (1_KiB).count()));
    throw InputError(fmt::format(
        "a size of {} does not divide into the plan's {} chunks, aligned to {}; try {}", to_string(size),
        chunks, to_string(plan.alignment), to_string(ratsim::detail::round_up(size, round_chunk * chunks))));
  }
  return size / chunks;
}

inline void check_length(const Plan& plan, Bytes chunk) {
  std::uint64_t left = thread_blocks::max_operations;
  for_each_operation(plan, [&](const Stage& stage, const Operation& operation) {
    const std::uint64_t each =
        1 + operation.sources.size() + operation.destinations.size() + operation.channels.size() +
        operation.semaphores.size() +
        (operation.destinations.empty() ? 0 : 2 * operation.destinations.front().group.size());
    const std::uint64_t rounds = rounds_of(stage, chunk);
    if (rounds > left / each) {
      throw InputError(fmt::format("{}: at this size the plan has more than {} operations and operands",
                                   operation.place, thread_blocks::max_operations));
    }
    left -= rounds * each;
  });
}

[[nodiscard]] inline std::vector<std::string> assumptions(const Plan& plan, Bytes chunk) {
  bool signals = false;
  bool ports = false;
  bool repeated_packets = false;
  for_each_operation(plan, [&](const Stage& stage, const Operation& operation) {
    signals = signals || operation.action == Action::signal || operation.sequel != Sequel::nothing;
    ports = ports || (!operation.channels.empty() && operation.channels.front().type == ChannelType::port);
    repeated_packets = repeated_packets || (uses_packets(operation) && rounds_of(stage, chunk) > 1);
  });
  std::vector<std::string> notes;
  const Gpu& first = plan.gpus.at(0);
  const bool by_output = plan.collective == "allgather" || first.input_chunks == 0;
  if (const Bytes message = chunk * (by_output ? first.output_chunks : first.input_chunks);
      message < plan.min_message || message > plan.max_message) {
    const bool small = message < plan.min_message;
    notes.push_back(fmt::format("the plan is for messages of {} {}, and is run with {} all the same",
                                small ? "at least" : "at most",
                                to_string(small ? plan.min_message : plan.max_message), to_string(message)));
  }
  if (plan.double_scratch) {
    notes.emplace_back("scratch is double, and every launch is taken to use its first half");
  }
  if (signals) {
    notes.emplace_back(
        "the plan gives signals no address, so they are taken to land on the page after scratch");
  }
  if (ports) {
    notes.emplace_back(
        "port channels are taken to send stores over the fabric, with no delay for their proxy");
  }
  if (repeated_packets) {
    notes.emplace_back(
        "packet operations in a pipeline move their whole range in each round, as in the executor");
  }
  return notes;
}

}  // namespace ratsim::mscclpp::detail
