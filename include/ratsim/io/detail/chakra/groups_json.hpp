#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ratsim/core/error.hpp"
#include "ratsim/io/json.hpp"
#include "ratsim/workload/chakra/trace.hpp"

namespace ratsim::chakra::detail {

[[nodiscard]] inline Communicator communicator_of(const std::string& name, const Json& ranks,
                                                  const std::string& file) {
  const auto is_rank = [](const Json& rank) {
    return rank.is_number_unsigned() && rank.get<std::uint64_t>() <= std::numeric_limits<GpuId>::max();
  };
  if (!ranks.is_array() || !std::ranges::all_of(ranks, is_rank)) {
    throw InputError(fmt::format("group {} is not a list of ranks", quote(name)));
  }
  return {.ranks = ranks.get<std::vector<GpuId>>(), .file = file};
}

[[nodiscard]] inline Communicators groups_in_file(const std::string& text, const std::string& file) {
  const Json object = ratsim::detail::parse_json(text);
  if (!object.is_object()) {
    throw InputError(R"(a groups file is one object, such as {"1": [0, 1]})");
  }
  Communicators groups;
  for (const auto& item : object.items()) {
    groups[item.key()] = communicator_of(item.key(), item.value(), file);
  }
  return groups;
}

/// PyTorch writes the JSON as the one string of a Python list. Other metadata is left alone.
inline void add_metadata_groups(std::string_view values, const std::string& file, Communicators& groups) {
  if (values.find("pg_name") == std::string_view::npos) {
    return;
  }
  const Json list = ratsim::detail::parse_json(std::string(values.substr(2, values.size() - 4)));
  for (const Json& entry : list) {
    if (!entry.contains("pg_name") || !entry.contains("ranks")) {
      throw InputError("its groups are not a list of objects with pg_name and ranks");
    }
    const std::string name = ratsim::detail::text_of(entry.at("pg_name"));
    Communicator& group = groups[name] = communicator_of(name, entry.at("ranks"), file);
    // PyTorch's group "0" is the world, however it is listed, so a mirror extends it and does not repeat it.
    if (name == "0" && !group.ranks.empty()) {
      group.world_size = static_cast<GpuId>(std::exchange(group.ranks, {}).size());
    } else if (const Json size = entry.value("group_size", Json()); size.is_number_unsigned()) {
      group.world_size = group.ranks.empty() ? std::optional(size.get<GpuId>()) : std::nullopt;
    }
  }
}

}  // namespace ratsim::chakra::detail
