#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/core/detail/strings.hpp"
#include "ratsim/core/error.hpp"
#include "ratsim/core/units.hpp"
#include "ratsim/workload/model.hpp"
#include "ratsim/workload/option_reader.hpp"

namespace ratsim {

RATSIM_INLINE std::vector<Model> all_models() {
  std::vector<Model> models(1);
  models.push_back({"mixtral-8x7b", 4096, 32, 0, 8, 2, 14336, 4096_B, 16});
  models.push_back({"qwen3-235b", 4096, 94, 0, 128, 8, 1536, 2048_B, 16});
  models.push_back({"llama-3-70b", 8192, 80, 80, 0, 0, 28672, 4096_B, 16});
  return models;
}

RATSIM_INLINE Model model(std::string_view name) {
  std::vector<std::string> names;
  for (const Model& known : all_models()) {
    if (known.name == detail::lower_case(name)) {
      return known;
    }
    names.push_back(known.name);
  }
  throw InputError(fmt::format("{} is not one of {}", detail::quote(name), detail::join(names)));
}

namespace detail {

RATSIM_INLINE void read_model(OptionReader& options, Model& value) {
  std::vector<std::string> names;
  std::ranges::transform(all_models(), std::back_inserter(names), &Model::name);
  options.read({"model", "NAME", {}, fmt::format("one of {} (default {})", join(names), value.name)}, value,
               model);
}

}  // namespace detail
}  // namespace ratsim
