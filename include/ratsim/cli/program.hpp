#pragma once

// Needs CLI11 and what io/open_workload.hpp needs: link to ratsim::cli.
#include "ratsim/core/linkage.hpp"
#include "ratsim/mmu/model.hpp"

namespace ratsim::cli {

/// The whole `ratsim` program, on this kind of MMU. Returns its exit status. Unlike the rest of the library,
/// it prints and sets signal handlers.
[[nodiscard]] RATSIM_INLINE int run_program(int argc, char** argv, const MmuModel& mmu = stock_mmu());

}  // namespace ratsim::cli

#ifndef RATSIM_COMPILED
#include "ratsim/cli/calibrate_command-inl.hpp"
#include "ratsim/cli/config_command-inl.hpp"
#include "ratsim/cli/convert_command-inl.hpp"
#include "ratsim/cli/estimate_command-inl.hpp"
#include "ratsim/cli/inputs-inl.hpp"
#include "ratsim/cli/optional_readers-inl.hpp"
#include "ratsim/cli/outputs-inl.hpp"
#include "ratsim/cli/policies_command-inl.hpp"
#include "ratsim/cli/program-inl.hpp"
#include "ratsim/cli/replay_command-inl.hpp"
#include "ratsim/cli/run_command-inl.hpp"
#include "ratsim/cli/study_command-inl.hpp"
#include "ratsim/cli/sweep_command-inl.hpp"
#endif
