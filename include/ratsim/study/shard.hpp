#pragma once

#include <cstdint>
#include <cstdlib>
#include <functional>
#include <string_view>

#include "ratsim/core/linkage.hpp"

namespace ratsim {

/// One of `count` parts of a sweep, numbered from 0.
struct Shard {
  std::uint32_t index = 0;
  std::uint32_t count = 1;

  friend constexpr bool operator==(const Shard&, const Shard&) = default;
};

/// Gives a variable's value, or null.
using Environment = std::function<const char*(const char*)>;

namespace detail {

RATSIM_INLINE Shard checked_shard(std::uint64_t index, std::uint64_t count);

}  // namespace detail

/// `2/8`; or `slurm` or `mpi`, to ask the launcher's environment.
[[nodiscard]] RATSIM_INLINE Shard parse_shard(std::string_view text,
                                              const Environment& environment = std::getenv);

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/study/shard-inl.hpp"
#endif
