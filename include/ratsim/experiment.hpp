#pragma once

// What most experiments need, and quick to compile. For a policy of your own, add "ratsim/sim/run.hpp".
#include <fmt/core.h>

#include "ratsim/core/parse.hpp"
#include "ratsim/core/settings.hpp"
#include "ratsim/io/summary.hpp"
#include "ratsim/sim/presets.hpp"
#include "ratsim/sim/simulate.hpp"
#include "ratsim/workload/alltoall.hpp"
#include "ratsim/workload/collective.hpp"
