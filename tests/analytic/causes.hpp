// Asks the simulation whether a resource that the estimate names is a real cause.
#pragma once

#include <string>
#include <vector>

#include "analytic/random_questions.hpp"
#include "ratsim/analytic/estimate.hpp"
#include "support/simulate.hpp"

namespace estimate_tests {

inline Estimate estimated(const Question& question) {
  return question.paged ? estimate(question.paged_shape(), question.config())
                        : estimate(question.shape, question.config());
}

inline RunResult simulated(const Question& question) {
  return support::simulate(question.workload(), question.config());
}

/// Changes that give plenty of one resource.
inline std::vector<std::string> plenty_of(Resource resource) {
  using enum Resource;
  switch (resource) {
    case none:
      return {};
    case latency:
      return {"gpu.fabric_latency=1ns", "gpu.memory_latency=1ns", "gpu.step_latency=0ns",
              "gpu.launch_latency=0ns", "scale_across.distance=1km"};
    case links:
      return {"fabric.link_bandwidth=1TB/s"};
    case tags:
      return {"fabric.tags=65536", "host.tags=1000000"};
    case credits:
      return {"fabric.credits=unlimited"};
    case node_link:
      return {"node.bandwidth=100TB/s"};
    case issue_port:
      return {"gpu.issue_bandwidth=unlimited"};
    case copy_engine:
      return {"gpu.copy_bandwidth=unlimited"};
    case mmu_clock:
      return {"mmu.clock=10GHz"};
    case cold_walk:
    case page_crossings:
      return {"walker.read_latency=1ns", "pwc.latency=1ns"};
    case l1_hits:
      return {"l1.latency=1ns"};
    case l2_hits:
      return {"l2.latency=1ns"};
    case walkers:
      return {"walker.count=4096"};
    case l1_mshrs:
      return {"l1.mshrs=4096"};
    case l1_mshr_targets:
      return {"l1.mshr_targets=4096"};
    case l2_mshrs:
      return {"l2.mshrs=4096"};
    case l2_ports:
      return {"l2.ports=64"};
    case l1_capacity:
      return {"l1.entries=1024"};
    case l2_capacity:
      return {"l2.entries=32768"};
    case spine:
      return {"spine.oversubscription=1"};
    case network_link:
      return {"scale_out.bandwidth=1TB/s"};
    case pod_uplink:
      return {"scale_out.oversubscription=1"};
    case site_uplink:
      return {"scale_across.oversubscription=1"};
    case host_link:
      return {"host.bandwidth=1TB/s"};
  }
  return {};
}

/// The simulated time that plenty of a resource saves.
inline Picoseconds saved_by(Resource resource, Question question, const RunResult& before) {
  const std::vector<std::string> changes = plenty_of(resource);
  question.changes.insert(question.changes.end(), changes.begin(), changes.end());
  return before.time - simulated(question).time;
}

}  // namespace estimate_tests
