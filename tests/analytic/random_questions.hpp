// Collectives and settings as users would ask for them, drawn from a seed.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "ratsim/core/settings.hpp"
#include "ratsim/sim/presets.hpp"
#include "ratsim/workload/alltoall.hpp"
#include "ratsim/workload/collective.hpp"
#include "support/random_settings.hpp"

namespace estimate_tests {

using namespace ratsim;

/// What one `ratsim estimate` or `ratsim run` is asked.
struct Question {
  Collective shape{};
  std::string preset_name = "paper";
  std::vector<std::string> changes{};
  /// For an All-to-All: each source has pages of its own.
  bool paged = false;

  [[nodiscard]] Config config() const {
    Config result = preset(preset_name);
    for (const std::string& change : changes) {
      set(result, change);
    }
    return result;
  }

  [[nodiscard]] AllToAll paged_shape() const { return {shape.gpus, shape.size, config().mmu.page_size}; }

  [[nodiscard]] Workload workload() const {
    return paged ? alltoall(paged_shape()) : collective(shape, config());
  }

  /// As arguments of the program.
  [[nodiscard]] std::string text() const {
    constexpr std::array names = {"alltoall", "allreduce", "allgather", "reducescatter", "broadcast"};
    std::string words =
        fmt::format("{} --gpus {} --size {} --preset {}", names.at(static_cast<std::size_t>(shape.kind)),
                    shape.gpus, to_string(shape.size), preset_name);
    words += shape.algorithm == Algorithm::ring ? " --algorithm ring" : "";
    words += paged ? " --layout paged" : "";
    if (!shape.groups.empty()) {
      const Group& first = shape.groups.front();
      words += fmt::format(" --group-size {} --group-stride {}", first.size(), first[1] - first[0]);
    }
    for (const std::string& change : changes) {
      words += " --set " + change;
    }
    return words;
  }
};

inline void change_a_setting(support::Dice& dice, Question& question) {
  const Config usual = preset(question.preset_name);
  const auto one_of = [&](const char* key, std::initializer_list<const char*> values) {
    question.changes.push_back(fmt::format("{}={}", key, dice.pick<const char*>(values)));
  };
  switch (dice.between(0, 13)) {
    case 0:
      // NVIDIA's table ends at 2 MiB, and needs one more level for smaller pages.
      if (usual.mmu.level_shifts.back() > 12) {
        question.changes.emplace_back("mmu.level_shifts=56,47,38,29,21,12");
        question.changes.emplace_back("pwc.entries=16,32,64,128,128");
      }
      one_of("mmu.page_size", {"4KiB", "64KiB", "64KiB", "1GiB"});
      break;
    case 1:
      one_of("l1.entries", {"4", "8", "16", "64", "128"});
      break;
    case 2:
      one_of("l2.entries", {"16", "32", "128", "4096"});
      break;
    case 3:
      one_of(dice.one_in(3) ? "l2.mshrs" : "l1.mshrs", {"4", "8", "16", "64"});
      break;
    case 4:
      one_of("l1.mshr_targets", {"1", "4", "16", "64"});
      break;
    case 5:
      one_of("walker.count", {"1", "4", "8", "16", "32"});
      break;
    case 6:
      one_of(dice.one_in(2) ? "l2.ports" : "pod.station_ports", {"1", "2", "4"});
      break;
    case 7:
      one_of("fabric.tags", {"64", "128", "256", "512", "8192"});
      break;
    case 8:
      one_of("fabric.credits", {"16", "64", "256", "1024", "unlimited", "unlimited"});
      break;
    case 9:
      one_of("fabric.request_size", {"64B", "128B", "512B", "4KiB"});
      break;
    case 10:
      one_of("gpu.issue_bandwidth", {"50GB/s", "100GB/s", "400GB/s", "1TB/s"});
      break;
    case 11:
      one_of(dice.pick<const char*>({"l1.latency", "l2.latency", "pwc.latency", "walker.read_latency"}),
             {"10ns", "25ns", "200ns", "500ns"});
      break;
    case 12:
      one_of(dice.pick<const char*>(
                 {"fabric.link_latency", "fabric.switch_latency", "gpu.memory_latency", "gpu.step_latency"}),
             {"50ns", "200ns", "500ns", "1us"});
      break;
    default:
      one_of("fabric.routing", {"hash", "pair"});
      break;
  }
}

inline std::vector<Group> equal_groups(GpuId gpus, GpuId count, bool strided) {
  std::vector<Group> groups(count);
  for (GpuId gpu = 0; gpu < gpus; ++gpu) {
    groups[strided ? gpu % count : gpu / (gpus / count)].push_back(gpu);
  }
  return groups;
}

/// Halves the size until the simulation has at most `most_requests`.
inline Question random_question(std::uint64_t seed, std::uint64_t most_requests = 1U << 20U) {
  using enum CollectiveKind;
  support::Dice dice(seed);
  std::vector<Preset> presets = all_presets();
  // It is no pod, and the estimate does not cover its ordering.
  std::erase_if(presets, [](const Preset& known) { return known.name == "intel-iommu"; });
  Question question{.preset_name = std::string(presets[seed % presets.size()].name)};
  Collective& shape = question.shape;
  shape.kind =
      dice.pick<CollectiveKind>({all_to_all, all_to_all, all_reduce, all_gather, reduce_scatter, broadcast});
  shape.gpus = support::u32(dice.one_in(8) ? dice.between(2, 160)
                                           : dice.pick({2, 4, 8, 8, 8, 16, 16, 24, 32, 48, 64, 72, 128}));
  shape.size = 1_KiB * (dice.pick({4, 4, 4, 5, 6}) << dice.between(0, 14));
  question.paged = shape.kind == all_to_all && dice.one_in(2);
  if (shape.kind != all_to_all && shape.kind != broadcast && dice.one_in(2)) {
    shape.algorithm = Algorithm::ring;
  }
  if (!question.paged && shape.gpus % 8 == 0 && dice.one_in(8)) {
    const GpuId count = support::u32(dice.pick({2, 4}));
    shape.groups = equal_groups(shape.gpus, count, dice.one_in(2));
  }
  for (support::Int left = dice.one_in(2) ? dice.between(1, 3) : 0; left > 0; --left) {
    change_a_setting(dice, question);
  }
  const std::uint64_t copies = std::uint64_t{shape.gpus - 1} * (shape.kind == all_reduce ? 2 : 1);
  const Bytes most = question.config().fabric.request_size * most_requests / copies;
  while (shape.size > most) {
    shape.size = shape.size / 2;
  }
  return question;
}

}  // namespace estimate_tests
