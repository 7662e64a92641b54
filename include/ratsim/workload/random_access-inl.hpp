#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "ratsim/core/detail/random.hpp"
#include "ratsim/workload/detail/joined.hpp"
#include "ratsim/workload/detail/rounds.hpp"
#include "ratsim/workload/generator.hpp"
#include "ratsim/workload/option_reader.hpp"
#include "ratsim/workload/random_access.hpp"

namespace ratsim {
namespace detail {

/// Makes the accesses of one GPU.
class AccessProducer {
 public:
  AccessProducer(const RandomAccess& shape, GpuId source)
      : shape_(shape), source_(source), random_(shape.seed) {
    // All GPUs draw from one series, twice for each access.
    random_.skip(2 * std::uint64_t{shape.count} * source);
  }

  bool operator()(Workload& workload) {
    constexpr StepId least_part = 64;
    const StepId window = shape_.in_flight.value_or(shape_.count);
    const StepId end = std::min(shape_.count, workload.size() + std::max(window, least_part));
    const std::uint64_t places = shape_.footprint / shape_.size;
    std::vector<Dependency> after;
    while (workload.size() < end) {
      after.assign(workload.size() < window ? 0 : 1, Dependency(workload.size() - window).immediately());
      const auto peer = static_cast<GpuId>((source_ + 1 + random_.below(shape_.gpus - 1)) % shape_.gpus);
      workload.add({.source = source_,
                    .destination = peer,
                    .npa = Npa{} + shape_.size * random_.below(places),
                    .bytes = shape_.size,
                    .op = shape_.op,
                    .tenant = shape_.tenant},
                   after);
    }
    return end < shape_.count;
  }

 private:
  RandomAccess shape_;
  GpuId source_;
  Random random_;
};

}  // namespace detail

RATSIM_INLINE Workload random_access(const RandomAccess& shape) {
  using namespace detail;
  const double gpus = checked_gpus(shape.gpus);
  check_step_count(gpus * checked_count("count", shape.count), max_produced_steps);
  const std::uint32_t window = checked_count("in_flight", shape.in_flight.value_or(shape.count));
  // The pod holds up to three parts of each GPU.
  check_step_count(gpus * std::min<double>(shape.count, 3.0 * window));
  if (shape.size == 0_B || shape.size > shape.footprint) {
    throw InputError("the size of an access must be from one byte to the footprint");
  }
  std::vector<InnerWorkload> parts;
  parts.reserve(shape.gpus);
  for (GpuId source = 0; source < shape.gpus; ++source) {
    parts.push_back({std::make_shared<const Workload>(shape.gpus, AccessProducer(shape, source))});
  }
  return joined(shape.gpus, std::move(parts));
}

RATSIM_INLINE Generator random_generator() {
  const auto read_options = [](OptionReader& options, const Recordings& /*files*/) -> Generator::Build {
    RandomAccess shape;
    shape.gpus = options.gpus(shape.gpus);
    options.bytes("footprint", shape.footprint, "the range on each GPU");
    options.count("count", shape.count, "accesses of a GPU");
    options.choice("op", shape.op, {"put", "get", "atomic"}, "the kind of access");
    shape.size = options.size(shape.op == Op::atomic ? 8_B : shape.size);
    options.count("in_flight", shape.in_flight, "accesses", "unlimited");
    options.seed(shape.seed, "of the addresses");
    return [shape](const Config& /*config*/) { return random_access(shape); };
  };
  return {"random", read_options};
}

}  // namespace ratsim
