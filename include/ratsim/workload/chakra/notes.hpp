#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <functional>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/workload/chakra/lowering.hpp"

namespace ratsim::chakra::detail {

template <std::predicate<const Node&> Test>
void note_nodes(std::vector<std::string>& notes, const Trace& trace, Test test, std::string_view text) {
  std::ptrdiff_t count = 0;
  for (const Rank& rank : trace.ranks) {
    count += std::ranges::count_if(rank.nodes, test);
  }
  if (count > 0) {
    notes.push_back(fmt::format("{} {}", count, text));
  }
}

[[nodiscard]] inline std::vector<std::string> notes_on(const Trace& trace, const PodGraph& graph,
                                                       const Matches& matches, const Options& options) {
  std::vector<std::string> notes = trace.notes;
  if (std::ranges::none_of(trace.ranks.front().nodes,
                           [](const Node& node) { return node.output.has_value(); })) {
    notes.push_back(fmt::format(
        "{} has no addresses, so {}", trace.format,
        options.fresh_buffers ? "each operation gets new pages"
                              : "each group reuses one buffer, and each sender one slot at a receiver"));
  }
  if (options.mirror) {
    notes.push_back(fmt::format("all {} GPUs run the same rank, with its recorded sizes", *options.mirror));
  }
  if (trace.ranks.front().schema == "symbolic_tensor_network" && !options.element_size) {
    notes.emplace_back(
        "the STAGE generator counts elements in comm_size and names no type; each is one byte, as in "
        "ASTRA-sim, unless --element-size says otherwise");
  }
  if (!std::ranges::all_of(std::views::iota(GpuId{0}, graph.gpus()),
                           [&](GpuId gpu) { return graph.of(gpu).control_is_order(); })) {
    notes.emplace_back("the ctrl_deps form a cycle, so they are no order, and are left out");
  }
  if (std::ranges::any_of(matches.grids, [](const auto& grid) { return grid.uneven_tier().has_value(); })) {
    notes.emplace_back("a group that is spread unevenly over a tier has no phase of its own for that tier");
  }
  if (std::ranges::any_of(matches.collectives, [](const CollectiveCall& call) {
        return std::ranges::adjacent_find(call.inputs, std::not_equal_to{}) != call.inputs.end();
      })) {
    notes.emplace_back("the ranks of an All-to-All differ in size; each input is cut evenly among the peers");
  }
  note_nodes(notes, trace, timed_by_operations,
             fmt::format("compute node(s) have no duration, and are timed at an assumed {:g} TFLOP/s",
                         static_cast<double>(options.operations_per_second) / 1e12));
  note_nodes(
      notes, trace,
      [](const Node& node) {
        return node.type == NodeType::compute && node.duration == 0_ps && node.operations == 0;
      },
      "compute node(s) have neither a duration nor num_ops, and take no time");
  note_nodes(
      notes, trace, [](const Node& node) { return is_communication(node.type) && node.on_host; },
      "host-side communication node(s) take their recorded time and move no data");
  note_nodes(
      notes, trace,
      [](const Node& node) {
        return node.type == NodeType::memory_load || node.type == NodeType::memory_store;
      },
      "memory node(s) take their recorded time and move no data");
  note_nodes(
      notes, trace, [](const Node& node) { return node.type == NodeType::invalid; },
      "node(s) have no type, and take no time");
  note_nodes(
      notes, trace,
      [](const Node& node) {
        return uses_fabric(node) && node.comm_type == CommType::broadcast && !node.root;
      },
      "broadcast(s) are taken to come from the first rank of their group");
  return notes;
}

}  // namespace ratsim::chakra::detail
