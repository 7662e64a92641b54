#pragma once

// Needs yaml-cpp: link to ratsim::astra_yaml.
#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <array>
#include <istream>
#include <map>
#include <string>
#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/core/detail/checks.hpp"
#include "ratsim/core/parse.hpp"
#include "ratsim/io/astra_network.hpp"
#include "ratsim/io/detail/text_decoder.hpp"

namespace ratsim::astra {

namespace detail {

using Lists = std::map<std::string, std::vector<std::string>>;

inline constexpr std::array<std::string_view, 4> keys = {"topology", "npus_count", "bandwidth", "latency"};

[[nodiscard]] inline Lists lists_in(const YAML::Node& root) {
  if (!root.IsMap()) {
    throw InputError(fmt::format("an ASTRA-sim network has the keys {}", join(keys)));
  }
  Lists lists;
  for (const auto& member : root) {
    const std::string key = member.first.Scalar();
    const std::string place = fmt::format("line {}: {}", member.first.Mark().line + 1, quote(key));
    if (std::ranges::find(keys, key) == keys.end()) {
      throw ConfigError(place, fmt::format("unknown key; the nearest is {}", nearest(key, keys)));
    }
    if (lists.contains(key) || !member.second.IsSequence()) {
      throw ConfigError(
          place, lists.contains(key) ? "appears twice" : "must be a list, with an entry for each dimension");
    }
    std::vector<std::string>& list = lists[key];
    for (const YAML::Node& entry : member.second) {
      list.push_back(entry.Scalar());
    }
  }
  for (const std::string_view key : keys) {
    const std::size_t entries = lists[std::string(key)].size();
    if (entries == 0 || entries != lists["topology"].size()) {
      throw ConfigError(key, entries == 0 ? "is missing" : "needs as many entries as topology has");
    }
  }
  return lists;
}

[[nodiscard]] inline Dimension dimension_in(const Lists& lists, std::size_t at) {
  const auto scaled = [&](const std::string& key, std::uint64_t scale) {
    const std::optional<Scaled> value = blaming(key, [&] { return scale_decimal(lists.at(key)[at], scale); });
    return value ? value->rounded_up
                 : throw ConfigError(key,
                                     fmt::format("{} is not a number from 0 up", quote(lists.at(key)[at])));
  };
  const std::string& topology = lists.at("topology")[at];
  const auto* const known = std::ranges::find(topology_names, topology);
  if (known == topology_names.end()) {
    throw ConfigError("topology", fmt::format("dimension {} is {}, which is not one of {}", at + 1,
                                              quote(topology), join(topology_names)));
  }
  // ASTRA-sim says GB/s, but converts with 2^30.
  return {.npus = checked_count(
              "npus_count",
              blaming("npus_count", [&] { return parse_as<GpuId>(lists.at("npus_count")[at]); }), max_gpus),
          .bandwidth = checked_rate("bandwidth", BitsPerSecond(scaled("bandwidth", std::uint64_t{8} << 30U))),
          .latency = Picoseconds(scaled("latency", 1000)),
          .topology = static_cast<Topology>(known - topology_names.begin())};
}

}  // namespace detail

/// Reads the network file of ASTRA-sim's analytical back end. `name` stands for the stream in messages.
[[nodiscard]] inline Network read_network(std::istream& stream, const std::string& name) {
  const std::string text = detail::read_text(stream, name);
  return blaming(name, [&] {
    detail::Lists lists;
    try {
      lists = detail::lists_in(YAML::Load(text));
    } catch (const YAML::Exception& error) {
      throw InputError(fmt::format("line {}: {}", error.mark.line + 1, detail::printable(error.msg)));
    }
    detail::check_dimensions(lists["topology"].size());
    Network network;
    for (std::size_t at = 0; at < lists["topology"].size(); ++at) {
      network.dimensions.push_back(detail::dimension_in(lists, at));
    }
    detail::checked_gpus(network.gpus());
    return network;
  });
}

}  // namespace ratsim::astra
