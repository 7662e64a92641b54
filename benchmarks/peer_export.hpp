// Writes a workload or a trace as the text that peer/input.hpp describes.
#pragma once

#include <cstdint>
#include <optional>
#include <ostream>
#include <span>
#include <string>

#include "ratsim/core/error.hpp"
#include "ratsim/core/units.hpp"
#include "ratsim/sim/arrival.hpp"
#include "ratsim/workload/workload.hpp"

namespace pod_bench {

inline void export_step(std::ostream& out, const ratsim::Workload& workload, ratsim::StepId step) {
  using namespace ratsim;
  if (const Delay* const delay = workload.delay(step)) {
    out << "delay " << detail::ticks(delay->duration) << ' ' << detail::ticks(delay->earliest) << '\n';
    return;
  }
  const Transfer* const store = workload.transfer(step);
  if (store == nullptr || store->op != Op::store || store->tenant != 0) {
    throw InputError("the peers model only delays and the stores of one tenant");
  }
  out << "store " << store->source << ' ' << store->destination << ' ' << store->npa.value() << ' '
      << store->bytes.count() << ' ' << detail::ticks(store->earliest) << '\n';
}

/// The preset has no step latency, so it does not matter which dependencies are immediate.
inline void export_table(std::ostream& out, const ratsim::Workload& workload,
                         std::optional<std::uint32_t> credits) {
  using namespace ratsim;
  out << "pod " << workload.gpus() << ' ' << (credits ? std::to_string(*credits) : "unlimited") << '\n';
  for (StepId step = 0; step < workload.size(); ++step) {
    export_step(out, workload, step);
    for (const Dependency& dependency : workload.dependencies(step)) {
      out << "after " << dependency.step
          << (dependency.until == Milestone::delivered ? " delivered\n" : " complete\n");
    }
  }
}

inline void export_trace(std::ostream& out, ratsim::GpuId gpus, std::span<const ratsim::Arrival> rows) {
  out << "trace " << gpus << '\n';
  for (const ratsim::Arrival& row : rows) {
    const ratsim::Request& request = row.request;
    out << ratsim::detail::ticks(request.arrival) << ' ' << row.destination << ' ' << request.station << ' '
        << request.source << ' ' << request.npa.value() << '\n';
  }
}

}  // namespace pod_bench
