// The engine behind plain functions, so that most test files need not compile it again.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/sim/arrival.hpp"
#include "ratsim/sim/results.hpp"
#include "ratsim/workload/workload.hpp"

namespace support {

/// The paper preset with some `key=value` changes.
ratsim::Config settings(const std::vector<std::string>& assignments = {});

ratsim::RunResult simulate(const ratsim::Workload& workload, const ratsim::Config& config = {},
                           std::uint32_t iterations = 1);

/// The completions in order of id.
std::vector<ratsim::Completion> translate(const std::vector<ratsim::Arrival>& arrivals,
                                          const ratsim::Config& config = {});

/// Requests to one station, each as its cycle and NPA.
std::vector<ratsim::Arrival> at_station_zero(
    std::initializer_list<std::pair<std::int64_t, std::uint64_t>> requests);

std::vector<ratsim::Arrival> read_trace(const std::string& text, const ratsim::Config& config = {});

}  // namespace support
