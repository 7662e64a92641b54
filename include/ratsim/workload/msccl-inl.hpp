#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/core/parse.hpp"
#include "ratsim/workload/imported.hpp"
#include "ratsim/workload/msccl.hpp"
#include "ratsim/workload/msccl/lowering.hpp"
#include "ratsim/workload/msccl/program.hpp"

namespace ratsim::msccl {

RATSIM_INLINE Imported to_workload(const Program& program, const Options& options, const Config& config) {
  const bool in_place = options.in_place.value_or(!program.out_of_place);
  if (!(in_place ? program.in_place : program.out_of_place)) {
    throw InputError(fmt::format("the schedule cannot run {}", in_place ? "in place" : "out of place"));
  }
  if (program.chunks == 0 || options.size == 0_B || config.mmu.page_size == 0_B) {
    throw InputError("the size, the page size and the number of chunks must all be above zero");
  }
  // With fewer than 2^24 chunks in any buffer, no address can then overflow.
  if (options.size > 1024_GiB) {
    throw InputError("the size of a schedule is at most 1TiB");
  }
  if (options.size % Bytes(program.chunks) != 0_B) {
    throw InputError(fmt::format("a size of {} does not divide into the schedule's {} chunks; try {}",
                                 to_string(options.size), program.chunks,
                                 to_string(detail::round_up(options.size, 1_KiB * program.chunks))));
  }
  const std::vector<std::string> notes = detail::check_dependencies(program);
  const thread_blocks::Sizing sizing{options.size / program.chunks, config.mmu.page_size, in_place,
                                     options.tenant};
  const auto staging = options.placement == Placement::staged
                           ? std::optional(detail::StagingBuffer::of(program.protocol))
                           : std::nullopt;
  return {.workload = detail::Lowering(program, sizing, staging).run(), .notes = notes};
}

}  // namespace ratsim::msccl
