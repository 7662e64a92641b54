#pragma once

#include <filesystem>
#include <istream>
#include <string>

#include "ratsim/core/linkage.hpp"
#include "ratsim/io/json.hpp"
#include "ratsim/workload/mscclpp/plan.hpp"

namespace ratsim::mscclpp {

/// Tells a plan from other kinds of JSON. It may still be refused.
[[nodiscard]] RATSIM_INLINE bool is_plan(const Json& json);

/// `name` stands for the stream in messages.
[[nodiscard]] RATSIM_INLINE Plan read_json(std::istream& stream, const std::string& name);

[[nodiscard]] RATSIM_INLINE Plan read_json(const std::filesystem::path& path);

}  // namespace ratsim::mscclpp

#ifndef RATSIM_COMPILED
#include "ratsim/io/mscclpp_json-inl.hpp"
#endif
