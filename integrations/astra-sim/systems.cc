#include "systems.hh"

#include <memory>

#include "astra-sim/common/Logging.hh"
#include "astra-sim/system/Sys.hh"
#include "extern/remote_memory_backend/analytical/AnalyticalRemoteMemory.hh"

int run_systems(const SystemFlags& flags, const std::vector<int>& dimensions,
                const std::vector<AstraSim::AstraNetworkAPI*>& networks,
                const std::function<void()>& run_network) {
  AstraSim::LoggerFactory::init(flags.logging, flags.logging_folder);
  Analytical::AnalyticalRemoteMemory memory(flags.remote_memory);
  const std::vector<int> queues(dimensions.size(), flags.queues_per_dimension);
  std::vector<std::unique_ptr<AstraSim::Sys>> systems;
  for (AstraSim::AstraNetworkAPI* const network : networks) {
    systems.push_back(std::make_unique<AstraSim::Sys>(
        network->sim_comm_get_rank(), flags.workload, flags.comm_groups, flags.system, &memory, network,
        dimensions, queues, flags.injection_scale, flags.comm_scale, flags.rendezvous));
  }
  for (const auto& system : systems) {
    system->workload->fire();
  }
  run_network();
  int unfinished = 0;
  for (const auto& system : systems) {
    unfinished += system->workload->is_finished ? 0 : 1;
  }
  systems.clear();
  AstraSim::LoggerFactory::shutdown();
  return unfinished;
}
