#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/core/detail/strings.hpp"
#include "ratsim/report/words.hpp"

namespace ratsim::detail {

RATSIM_INLINE std::string in_words(std::string_view key) {
  const std::map<std::string_view, std::string_view> phrases = {{"walker.count", "walkers"},
                                                                {"fabric.credits", "credits"},
                                                                {"fabric.tags", "tags"},
                                                                {"mmu.page_size", "page size"},
                                                                {"pod.stations", "stations"},
                                                                {"pod.gpus_per_node", "GPUs in a node"},
                                                                {"l1.shared_by", "stations that share an L1"},
                                                                {"tp", "tensor parallelism"},
                                                                {"ep", "expert parallelism"},
                                                                {"pp", "pipeline stages"},
                                                                {"top_k", "experts for a token"},
                                                                {"warmup", "warm-up iterations"},
                                                                {"added_ns", "added time (ns)"},
                                                                {"tokens_per_second", "tokens a second"},
                                                                {"cost.area_mm2", "area (mm\u00b2)"},
                                                                {"cost.energy_pj", "energy (pJ)"},
                                                                {"cost.storage_bits", "storage (bits)"}};
  const std::map<std::string_view, std::string_view> words = {
      {"l1", "L1"},       {"l2", "L2"},   {"l3", "L3"},       {"mmu", "MMU"},        {"mshr", "MSHR"},
      {"mshrs", "MSHRs"}, {"gpu", "GPU"}, {"gpus", "GPUs"},   {"pwc", "walk cache"}, {"nccl", "NCCL"},
      {"nvls", "NVLS"},   {"ll", "LL"},   {"ll128", "LL128"}, {"ns", "(ns)"},        {"cycles", "(cycles)"}};
  if (phrases.contains(key)) {
    return std::string(phrases.at(key));
  }
  std::vector<std::string_view> parts = split(key, "._:");
  for (std::string_view& part : parts) {
    part = words.contains(part) ? words.at(part) : part;
  }
  return join(parts, " ");
}

RATSIM_INLINE std::string capitalised(std::string text) {
  if (!text.empty() && text.front() >= 'a' && text.front() <= 'z') {
    text.front() = static_cast<char>(text.front() - 'a' + 'A');
  }
  return text;
}

}  // namespace ratsim::detail
