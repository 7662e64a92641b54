// What goes into the reference pod and what comes out. Times are in picoseconds, rates in bits per second.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "integers.hpp"
#include "mmu_types.hpp"

namespace reference {

// The defaults are the `paper` preset. Ratios are in millionths, and a group of 0 GPUs holds them all.
struct PodSettings {
  MmuSettings mmu{};
  Int clock_hz = 1'000'000'000;
  Int gpus = 16;
  Int gpus_per_node = 4;
  Int link_bps = 800'000'000'000;
  Int link_latency = 300'000;
  Int switch_latency = 300'000;
  Int request_size = 256;
  Int header_size = 0;
  Int tags = 2048;
  Int credits = 0;  // 0 is unlimited
  std::string routing = "stripe";
  Int fabric_latency = 120'000;
  Int memory_latency = 150'000;
  Int node_latency = 300'000;
  Int node_bps = 12'800'000'000'000;
  Int launch_latency = 0;
  Int start_skew = 0;
  Int skew_seed = 0;
  Int step_latency = 0;
  Int issue_bps = 0;  // 0 is unlimited
  Int copy_bps = 0;   // 0 is unlimited
  bool free_translation = false;
  std::string guide = "none";  // or "layout", "profile"
  bool shootdown_at_launch = false;
  Int station_ports = 1;
  Int efficiency = 1'000'000;
  Int leaf_gpus = 0;
  Int spine_oversubscription = 1'000'000;
  Int spine_latency = 0;
  Int pod_gpus = 0;
  Int network_bps = 400'000'000'000;
  Int network_latency = 0;
  Int network_tags = 1;
  Int network_oversubscription = 1'000'000;
  Int site_gpus = 0;
  Int across_oversubscription = 1'000'000;
  Int across_latency = 0;
  Int across_metres = 0;
  Int host_bps = 400'000'000'000;
  Int host_latency = 0;
  Int host_tags = 1;
  Int host_share = 0;
  Int network_share = 0;
  Int multipath_least = 0;
};

struct Wait {
  Int step = 0;  // an earlier step, counted within the same launch
  bool for_delivery = false;
  bool immediate = false;
};

struct Step {
  std::string kind = "store";  // or "load", "atomic", "translate", "delay"
  Int source = 0;              // the GPU that runs the step, so a load's requester
  Int destination = 0;
  Int npa = 0;
  Int bytes = 0;
  Int tenant = 0;
  Int earliest = 0;
  Int duration = 0;  // of a delay
  std::vector<Wait> waits{};
  Int multicast_place = -1;  // from 0, if it is one of the consecutive steps of a multicast

  [[nodiscard]] bool in_switch() const { return multicast_place >= 0; }
};

struct Launch {
  std::optional<Int> at{};  // if empty, when every step of all earlier launches is complete
  std::vector<Step> steps{};
};

struct StepTimes {
  Int delivered = 0;
  Int complete = 0;
};

struct Translated {
  Int source = 0;
  Int destination = 0;
  Done done{};  // its request's id is unique in the run, and otherwise arbitrary
};

struct PodResult {
  std::vector<StepTimes> steps{};        // of all launches, in order of submission
  std::vector<Translated> translated{};  // empty with free translation
  Int round_trips = 0;                   // summed over the requests on the scale-up planes
  Int walks = 0;                         // this and `reads` leave out the walks that have not ended
  Int reads = 0;
  PrefetchCounts prefetches{};
  Int guesses = 0;
  Int wrong_guesses = 0;
  Int merged_walks = 0;
  Int range_hits = 0;
  Tally counters{};
  Tally events{};
  Occupancies occupancy{};
  bool at_rest = true;  // no prefetch or lost walk still holds a place, so `occupancy` is final
};

}  // namespace reference
