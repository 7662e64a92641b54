#pragma once

// Everything that needs only fmt and nlohmann/json. Include a part alone to compile faster.

#include "ratsim/core/parse.hpp"
#include "ratsim/fabric/clos.hpp"
#include "ratsim/io/config_json.hpp"
#include "ratsim/io/output_file.hpp"
#include "ratsim/io/request_writers.hpp"
#include "ratsim/io/result_json.hpp"
#include "ratsim/io/summary.hpp"
#include "ratsim/io/trace_reader.hpp"
#include "ratsim/io/transfer_table.hpp"
#include "ratsim/mmu/link_mmu.hpp"
#include "ratsim/sim/pod.hpp"
#include "ratsim/sim/replay.hpp"
#include "ratsim/sim/run.hpp"
#include "ratsim/sim/settings.hpp"
#include "ratsim/sim/validate.hpp"
#include "ratsim/version.hpp"
#include "ratsim/workload/alltoall.hpp"
#include "ratsim/workload/msccl.hpp"
