// ASTRA-sim's side of the front end. It is compiled apart, as C++17 and with ASTRA-sim's own copy of fmt.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "astra-sim/common/AstraNetworkAPI.hh"

/// The flags of ASTRA-sim's analytical front end, with its defaults.
struct SystemFlags {
  std::string workload;
  std::string comm_groups = "empty";
  std::string system;
  std::string remote_memory;
  std::string logging = "empty";
  std::string logging_folder = "log";
  int queues_per_dimension = 1;
  double comm_scale = 1;
  double injection_scale = 1;
  bool rendezvous = false;
};

/// Starts a `Sys` on each network, and calls `run_network`. Returns how many have not finished their
/// workloads.
int run_systems(const SystemFlags& flags, const std::vector<int>& dimensions,
                const std::vector<AstraSim::AstraNetworkAPI*>& networks,
                const std::function<void()>& run_network);
