#pragma once

#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <istream>
#include <optional>
#include <string>
#include <vector>

#include "ratsim/io/detail/mscclpp/v1.hpp"
#include "ratsim/io/detail/mscclpp/v2.hpp"
#include "ratsim/io/detail/text_decoder.hpp"
#include "ratsim/io/input_file.hpp"
#include "ratsim/io/json.hpp"
#include "ratsim/io/mscclpp_json.hpp"
#include "ratsim/workload/mscclpp.hpp"

namespace ratsim::mscclpp {
namespace detail {

[[nodiscard]] inline Plan read_header(const Node& root, Schema schema) {
  const auto text = [&](const char* key) { return root.find(key) ? root.at(key).text() : std::string(); };
  const auto flag = [&](const char* key) { return root.find(key) && root.at(key).flag(); };
  const Node protocol = root.at("protocol");
  if (protocol.text() != "Simple" && protocol.text() != "LL") {
    protocol.refuse(fmt::format("{} is not one of Simple, LL", quote(protocol.text())));
  }
  const bool packets = protocol.text() == "LL";
  // The oldest files misspell "collective", and their executor doubles scratch whenever there are packets.
  Plan plan{.name = text("name"),
            .collective = text(root.find("collective") ? "collective" : "colletive"),
            .in_place = root.at("inplace").flag(),
            .packets = packets,
            .double_scratch = schema == Schema::v1 ? packets : flag("use_double_scratch_buffer"),
            .reuse_scratch = flag("reuse_resources")};
  if (const std::optional<Node> alignment = root.find("buffer_alignment")) {
    plan.alignment = Bytes(alignment->number(1));
  }
  if (const std::optional<Node> least = root.find("min_message_size")) {
    plan.min_message = least->bytes();
  }
  if (const std::optional<Node> most = root.find("max_message_size")) {
    plan.max_message = most->bytes();
  }
  return plan;
}

[[nodiscard]] inline Plan read_plan(const Json& json) {
  const Node root(json);
  const std::vector<Node> gpus = root.at("gpus").items();
  if (gpus.size() < 2 || gpus.size() > max_gpus) {
    root.at("gpus").refuse(fmt::format("a plan has from 2 to {} GPUs, not {}", max_gpus, gpus.size()));
  }
  // Files carry no version.
  const Schema schema = gpus.front().find("inputChunks") ? Schema::v1 : Schema::v2;
  Plan plan = read_header(root, schema);
  for (GpuId rank = 0; rank < gpus.size(); ++rank) {
    const Node& gpu = gpus[rank];
    if (const Node id = gpu.at("id"); id.number() != rank) {
      id.refuse(fmt::format("is {}, but GPUs must be listed in order from 0", id.number()));
    }
    const Peers peers(rank, static_cast<GpuId>(gpus.size()));
    plan.gpus.push_back(schema == Schema::v1 ? GpuReaderV1(gpu, peers).read()
                                             : GpuReaderV2(gpu, peers).read());
  }
  return plan;
}

}  // namespace detail

RATSIM_INLINE bool is_plan(const Json& json) {
  return json.is_object() && json.contains("gpus") && json.at("gpus").is_array();
}

RATSIM_INLINE Plan read_json(std::istream& stream, const std::string& name) {
  const std::string text = ratsim::detail::read_text(stream, name);
  Plan plan = ratsim::blaming(name, [&] { return detail::read_plan(ratsim::detail::parse_json(text)); });
  plan.file = name;
  return plan;
}

RATSIM_INLINE Plan read_json(const std::filesystem::path& path) {
  std::ifstream stream = ratsim::open_input(path);
  return read_json(stream, path.string());
}

}  // namespace ratsim::mscclpp
