#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/workload/alltoallv.hpp"
#include "ratsim/workload/collective_options.hpp"
#include "ratsim/workload/generator.hpp"
#include "ratsim/workload/generators.hpp"
#include "ratsim/workload/kv_migration.hpp"
#include "ratsim/workload/llm.hpp"
#include "ratsim/workload/moe.hpp"
#include "ratsim/workload/random_access.hpp"
#include "ratsim/workload/shmem.hpp"

namespace ratsim {

RATSIM_INLINE std::vector<Generator> all_generators() {
  std::vector<Generator> generators = collective_generators();
  generators.insert(generators.end(), {alltoallv_generator(), moe_generator(), kv_generator(),
                                       llm_generator(), shmem_generator(), random_generator()});
  return generators;
}

RATSIM_INLINE std::vector<std::string_view> generator_names() {
  std::vector<std::string_view> names;
  std::ranges::transform(all_generators(), std::back_inserter(names), &Generator::name);
  return names;
}

RATSIM_INLINE std::string_view without_generator_prefix(std::string_view name) {
  return name.substr(name.starts_with(generator_prefix) ? generator_prefix.size() : 0);
}

RATSIM_INLINE bool is_generator(std::string_view name) {
  return std::ranges::count(generator_names(), without_generator_prefix(name)) > 0;
}

RATSIM_INLINE bool always_redraws(std::string_view name) {
  return std::ranges::any_of(all_generators(), [&](const Generator& generator) {
    return generator.always_redraws && generator.name == without_generator_prefix(name);
  });
}

}  // namespace ratsim
