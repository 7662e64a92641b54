#pragma once

#include <istream>
#include <string>

#include "ratsim/core/linkage.hpp"
#include "ratsim/workload/model.hpp"

namespace ratsim {

/// Reads the `config.json` of a Hugging Face model. `name` stands for the stream in messages, and names the
/// model.
[[nodiscard]] RATSIM_INLINE Model read_model_config(std::istream& stream, const std::string& name);

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/io/model_reader-inl.hpp"
#endif
