#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ratsim/core/detail/random.hpp"
#include "ratsim/workload/detail/rounds.hpp"
#include "ratsim/workload/generator.hpp"
#include "ratsim/workload/option_reader.hpp"
#include "ratsim/workload/random_access.hpp"

namespace ratsim {

RATSIM_INLINE Workload random_access(const RandomAccess& shape) {
  Workload workload(shape.gpus);
  detail::check_step_count(1.0 * detail::checked_count("count", shape.count) * shape.gpus);
  const std::uint32_t window = detail::checked_count("in_flight", shape.in_flight.value_or(shape.count));
  if (shape.size == 0_B || shape.size > shape.footprint) {
    throw InputError("the size of an access must be from one byte to the footprint");
  }
  detail::Random random(shape.seed);
  workload.reserve(shape.count * shape.gpus);
  std::vector<Dependency> after;
  for (GpuId source = 0; source < shape.gpus; ++source) {
    for (std::uint32_t access = 0; access < shape.count; ++access) {
      const auto peer = static_cast<GpuId>((source + 1 + random.below(shape.gpus - 1)) % shape.gpus);
      const Npa npa = Npa{} + shape.size * random.below(shape.footprint / shape.size);
      after.assign(access < window ? 0 : 1, Dependency(workload.size() - window).immediately());
      workload.add({.source = source,
                    .destination = peer,
                    .npa = npa,
                    .bytes = shape.size,
                    .op = shape.op,
                    .tenant = shape.tenant},
                   after);
    }
  }
  return workload;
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
