// Small MSCCL++ plans for two GPUs, and their graphs as text.
#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <initializer_list>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/core/detail/strings.hpp"
#include "ratsim/io/mscclpp_json.hpp"
#include "ratsim/workload/imported.hpp"
#include "ratsim/workload/mscclpp.hpp"
#include "ratsim/workload/workload.hpp"
#include "support/catch.hpp"

namespace mscclpp_tests {

using namespace ratsim;

using Lines = std::vector<std::string>;

/// One block's operations. A plain vector would let braces turn them into one JSON array.
struct Ops {
  Ops(std::initializer_list<Json> operations) : list(Json::array_t(operations)) {}

  Json list;
};

/// Each is a buffer, an index and perhaps a length: i0, s1+2. Capitals are the other GPU's buffers.
inline Json operands(std::string_view text) {
  Json list = Json::array();
  for (const std::string_view word : ratsim::detail::split(text, " ")) {
    Json entry = {{"index", word[1] - '0'}, {"size", word.size() > 2 ? word[3] - '0' : 1}};
    if (const std::size_t remote = std::string_view("IOS").find(word[0]); remote != std::string_view::npos) {
      entry["buffer_id"] = remote;
    } else {
      entry["type"] = std::string(1, word[0]);
    }
    list.push_back(entry);
  }
  return list;
}

inline Json on(const std::string& name, int channel = 0) {
  return {{"name", name}, {"channel_type", "memory"}, {"channel_ids", Json::array({channel})}};
}

inline Json op(const std::string& name, std::string_view sources, std::string_view destinations) {
  Json json = on(name);
  json["src_buff"] = operands(sources);
  json["dst_buff"] = operands(destinations);
  return json;
}

inline Json port(Json operation) {
  operation["channel_type"] = "port";
  return operation;
}

inline Json barrier(int blocks) {
  return {{"name", "barrier"}, {"barrier_id", 0}, {"num_threadblocks", blocks}};
}

inline Json semaphore(const std::string& name) {
  return {{"name", name}, {"semaphore_ids", Json::array({0})}};
}

inline Json pipeline(int unit, const Ops& ops) {
  return {
      {"name", "pipeline"}, {"iter_context", {{"unit_size", unit}, {"num_chunks", 1}}}, {"ops", ops.list}};
}

/// Four chunks in each buffer. The lists are out of order, so that each step of a look-up matters.
inline Json gpu_json(int id, const std::vector<Ops>& blocks) {
  Json gpu =
      Json::parse(fmt::format(R"({{"id": {0}, "input_chunks": 4, "output_chunks": 4, "scratch_chunks": 4,
    "semaphores": [{{"init_value": 0}}], "threadblocks": [],
    "channels": [{{"channel_type": "memory", "connected_to": [{1}, {1}]}}, {{"channel_type": "switch", "buffer_type": "o", "rank_groups": [{{"size": 2, "ranks": [0, 1]}}]}},
                 {{"channel_type": "port", "connected_to": [{1}]}}],
    "remote_buffers": [{{"rank": {1}, "type": "s"}}, {{"rank": {1}, "type": "i"}}, {{"rank": {1}, "type": "o"}}]}})",
                              id, 1 - id));
  for (const Ops& ops : blocks) {
    Json block = Json::parse(R"({
      "channels": [{"channel_type": "port", "channel_ids": [0]}, {"channel_type": "memory", "channel_ids": [1, 0]},
                   {"channel_type": "switch", "channel_ids": [0]}],
      "remote_buffer_refs": [{"access_channel_type": "memory", "remote_buffer_ids": [1, 2, 0]},
                             {"access_channel_type": "port", "remote_buffer_ids": [1, 2, 0]}]})");
    block["ops"] = ops.list;
    gpu["threadblocks"].push_back(block);
  }
  return gpu;
}

inline Json plan(std::initializer_list<Ops> first, std::initializer_list<Ops> second = {},
                 const std::string& protocol = "Simple") {
  return {{"name", "test"},
          {"protocol", protocol},
          {"inplace", false},
          {"gpus", Json::array({gpu_json(0, first), gpu_json(1, second)})}};
}

inline mscclpp::Plan parse(const std::string& text) {
  std::istringstream stream(text);
  return mscclpp::read_json(stream, "p.json");
}

inline Imported lower(const Json& json, Bytes size = 1_KiB) {
  return mscclpp::to_workload(parse(json.dump()), {.size = size});
}

inline std::string line_of(const Transfer& transfer) {
  if (transfer.bytes == 0_B) {
    return fmt::format("{} waits", transfer.source);
  }
  return fmt::format("{}{}{} {:#x} {}{}", transfer.source, transfer.op == Op::load ? '<' : '>',
                     transfer.destination, transfer.npa.value(), transfer.bytes.count(),
                     transfer.flag_bytes == 0_B ? "" : fmt::format("/{}", transfer.flag_bytes.count()));
}

/// "0>1 0x100 512/256 3c 4d!" is a store (< is a load) of 512 B, 256 of them flags, once step 3 is complete
/// and step 4 is delivered. The mark means immediately.
inline Lines graph(const Json& json, Bytes size = 1_KiB) {
  const Workload workload = lower(json, size).workload;
  Lines lines;
  for (StepId step = 0; step < workload.size(); ++step) {
    std::string& line = lines.emplace_back(line_of(*workload.transfer(step)));
    for (const Dependency& wait : workload.dependencies(step)) {
      line += fmt::format(" {}{}{}", wait.step, wait.until == Milestone::delivered ? 'd' : 'c',
                          wait.immediate ? "!" : "");
    }
  }
  return lines;
}

/// Whichever value is replaced, the plan runs or is refused with its file's name.
inline void check_every_damage(const Json& good) {
  const Json leaves = good.flatten();
  for (const auto& leaf : leaves.items()) {
    for (const Json& value : {Json(-1), Json(99), Json("s")}) {
      Json json = good;
      json[Json::json_pointer(leaf.key())] = value;
      const std::string outcome = refusal([&] { static_cast<void>(lower(json)); });
      CAPTURE(leaf.key(), outcome);
      CHECK((outcome == "nothing was refused" || outcome.starts_with("p.json: ")));
    }
  }
}

}  // namespace mscclpp_tests
