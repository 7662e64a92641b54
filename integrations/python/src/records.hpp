// Finished requests as a NumPy array.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "bindings.hpp"
#include "ratsim/report/activity.hpp"
#include "ratsim/sim/observer.hpp"

namespace ratsim::python {

/// The columns of `--requests`, as plain numbers, which is all that NumPy can hold.
struct Record {
  std::uint64_t id, npa, spa;
  std::int64_t arrival, done, latency, input_queue, l1, l2_queue, l2, walker_queue, walk, drain;
  std::uint32_t src, dst, station;
  std::uint16_t tenant;
  std::uint8_t op, outcome, waited_for;
  bool faulted;
};

[[nodiscard]] inline Record record_of(const Completion& done, GpuId destination) {
  const Request& request = done.request;
  const LatencyParts& parts = done.parts;
  return {request.id,
          request.npa.value(),
          done.spa.value_or(Spa()).value(),
          request.arrival.count(),
          done.done.count(),
          done.latency().count(),
          parts.input_queue.count(),
          parts.l1.count(),
          parts.l2_queue.count(),
          parts.l2.count(),
          parts.walker_queue.count(),
          parts.walk.count(),
          parts.drain.count(),
          request.source,
          destination,
          request.station,
          request.tenant,
          static_cast<std::uint8_t>(request.op),
          static_cast<std::uint8_t>(done.outcome),
          static_cast<std::uint8_t>(done.waited_for),
          done.faulted()};
}

/// The array takes over the memory.
[[nodiscard]] inline py::array array_of(std::vector<Record> records) {
  auto owned = std::make_unique<std::vector<Record>>(std::move(records));
  const std::span<const Record> all = *owned;
  const py::capsule owner(owned.release(),
                          [](void* held) { delete static_cast<std::vector<Record>*>(held); });
  return py::array_t<Record>(static_cast<py::ssize_t>(all.size()), all.data(), owner);
}

/// Sees every request of a run or a replay, for its records and its report.
struct Watcher {
  Watcher(const Config& config, bool keeps_records, bool reports) {
    if (keeps_records) {
      records.emplace();
    }
    if (reports) {
      activity.emplace(config);
    }
  }

  void operator()(const Completion& done, GpuId destination) {
    if (records) {
      records->push_back(record_of(done, destination));
    }
    if (activity) {
      (*activity)(done, destination);
    }
  }

  /// Empty if nothing is wanted, which is much quicker.
  [[nodiscard]] BatchObserver observer() {
    return records || activity ? observe_each(*this) : BatchObserver();
  }

  std::optional<std::vector<Record>> records;
  std::optional<Activity> activity;
};

}  // namespace ratsim::python
