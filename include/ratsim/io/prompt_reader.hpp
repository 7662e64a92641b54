#pragma once

#include <istream>
#include <string>
#include <vector>

#include "ratsim/core/linkage.hpp"
#include "ratsim/workload/kv_migration.hpp"

namespace ratsim {

/// Reads a request trace in any form of docs/formats.md. The prompts come in order of arrival, the first at
/// time 0. `notes` gets a line if some are left out.
[[nodiscard]] RATSIM_INLINE std::vector<Prompt> read_prompts(std::istream& stream, const std::string& name,
                                                             const PromptOptions& options = {},
                                                             std::vector<std::string>* notes = nullptr);

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/io/prompt_reader-inl.hpp"
#endif
