// What most test files include, and so is precompiled. The readers stay out, so that editing one rebuilds
// little.
#pragma once

#include <nlohmann/json.hpp>

#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>

#include "ratsim/experiment.hpp"
#include "ratsim/sim/pod.hpp"
#include "ratsim/sim/replay.hpp"
#include "ratsim/sim/run.hpp"
#include "support/catch.hpp"
