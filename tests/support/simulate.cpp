#include "support/simulate.hpp"

#include <algorithm>
#include <sstream>

#include "ratsim/core/settings.hpp"
#include "ratsim/io/trace_reader.hpp"
#include "ratsim/sim/replay.hpp"
#include "ratsim/sim/run.hpp"

namespace support {

using namespace ratsim;

Config settings(const std::vector<std::string>& assignments) {
  Config config;
  for (const std::string& assignment : assignments) {
    set(config, assignment);
  }
  return config;
}

RunResult simulate(const Workload& workload, const Config& config, std::uint32_t iterations) {
  return run(workload, config, {.iterations = iterations});
}

std::vector<Completion> translate(const std::vector<Arrival>& arrivals, const Config& config) {
  std::vector<Completion> done;
  static_cast<void>(
      replay(arrivals, config, [&](const Completion& completion, GpuId) { done.push_back(completion); }));
  std::ranges::sort(done, {}, [](const Completion& completion) { return completion.request.id; });
  return done;
}

std::vector<Arrival> at_station_zero(std::initializer_list<std::pair<std::int64_t, std::uint64_t>> requests) {
  std::vector<Arrival> arrivals;
  for (const auto& [cycle, npa] : requests) {
    arrivals.push_back({.request = {.id = arrivals.size(), .npa = Npa(npa), .arrival = Cycles(cycle)}});
  }
  return arrivals;
}

std::vector<Arrival> read_trace(const std::string& text, const Config& config) {
  std::istringstream stream(text);
  std::vector<Arrival> arrivals;
  for (const Arrival& arrival : TraceReader(stream, "t.csv", config)) {
    arrivals.push_back(arrival);
  }
  return arrivals;
}

}  // namespace support
