#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "ratsim/workload/detail/page_set.hpp"
#include "ratsim/workload/detail/resource_loads.hpp"
#include "ratsim/workload/pretranslate.hpp"

namespace ratsim::detail {

/// Counts what workloads ask of one pod, in a single pass over each. A way that the pod lacks is refused.
class Survey {
 public:
  Survey(const Config& config, GpuId gpus)
      : config_(config), topology_(config), touched_(gpus), pages_(gpus) {}

  [[nodiscard]] Demand add(const Workload& workload) {
    ResourceLoads loads(config_, workload.gpus());
    const double longest = add_steps(workload, loads);
    const std::uint64_t before = std::reduce(pages_.begin(), pages_.end());
    std::ranges::transform(touched_, pages_.begin(), &PageSet::count);
    Demand demand{loads.requests(), std::reduce(pages_.begin(), pages_.end()) - before, loads.busy_ns()};
    demand.busy_ns[Resource::latency] = longest;
    return demand;
  }

  /// For each GPU, how many different pages its Link MMU has been asked for so far.
  [[nodiscard]] const std::vector<std::uint64_t>& pages() const { return pages_; }

 private:
  /// Returns the longest chain of round trips, in nanoseconds.
  [[nodiscard]] double add_steps(const Workload& workload, ResourceLoads& loads) {
    // For each step of the last two parts, the longest chain that ends with it.
    std::vector<float> chains;
    StepId first = 0;
    StepId last_part = 0;
    double longest = 0;
    for (Workload::Reader reader(workload); !reader.done();) {
      chains.erase(chains.begin(), chains.begin() + (last_part - first));
      first = std::exchange(last_part, reader.position());
      reader.read(
          [&](const StepView& step) {
            float chain = 0;
            for (const Dependency& dependency : step.after) {
              chain = std::max(chain, chains[dependency.step - first]);
            }
            chains.push_back(chain +
                             static_cast<float>(step.transfer != nullptr ? loads.add(*step.transfer) : 0));
            longest = std::max<double>(longest, chains.back());
            touch(step.transfer);
          },
          [&](const std::shared_ptr<const Workload>& inner) {
            longest = std::max(longest, add_steps(*inner, loads));
            chains.clear();
            first = last_part += inner->size();
          });
    }
    return longest;
  }

  void touch(const Transfer* transfer) {
    const Bytes page = config_.mmu.page_size;
    if (const std::optional<Transfer> moved = translated_part(transfer, topology_)) {
      touched_[moved->destination].add(moved->tenant, (moved->npa - Npa{}) / page,
                                       (moved->npa - Npa{} + moved->bytes - 1_B) / page + 1);
    }
  }

  Config config_;
  Topology topology_;
  std::vector<PageSet> touched_;
  std::vector<std::uint64_t> pages_;
};

}  // namespace ratsim::detail
