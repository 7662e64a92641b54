#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "ratsim/core/error.hpp"
#include "ratsim/workload/msccl/program.hpp"

// Pairs each send with its receive, and refuses a program that is malformed.
namespace ratsim::msccl::detail {

[[nodiscard]] constexpr bool sends(StepType type) {
  return type == StepType::s || type == StepType::rcs || type == StepType::rrs || type == StepType::rrcs;
}
[[nodiscard]] constexpr bool reduces(StepType type) {
  return type == StepType::rrc || type == StepType::rrs || type == StepType::rrcs || type == StepType::re;
}
[[nodiscard]] constexpr bool receives(StepType type) {
  return type == StepType::r || type == StepType::rcs || (reduces(type) && type != StepType::re);
}
[[nodiscard]] constexpr bool reads_source(StepType type) {
  return type == StepType::s || type == StepType::cpy || reduces(type);
}
[[nodiscard]] constexpr bool writes_destination(StepType type) {
  return type != StepType::s && type != StepType::rrs && type != StepType::nop;
}

struct StepLocation {
  GpuId gpu = 0;
  std::uint32_t block = 0;
  std::uint32_t step = 0;

  [[nodiscard]] std::string text() const {
    return fmt::format("GPU {}, block {}, step {}", gpu, block, step);
  }
  [[noreturn]] void refuse(std::string_view cause) const {
    throw InputError(fmt::format("{}: {}", text(), cause));
  }
  [[nodiscard]] const Step& in(const Program& program) const {
    return program.gpus[gpu].blocks[block].steps[step];
  }
};

/// The k-th send of a connection pairs with its k-th receive.
struct Connection {
  std::vector<StepLocation> sends;
  std::vector<StepLocation> receives;
};

/// Sender, receiver and channel.
using ConnectionKey = std::tuple<GpuId, GpuId, std::uint32_t>;

template <std::invocable<const StepLocation&> Visit>
void for_each_step(const Program& program, Visit&& visit) {
  for (GpuId gpu = 0; gpu < program.gpus.size(); ++gpu) {
    for (std::uint32_t block = 0; block < program.gpus[gpu].blocks.size(); ++block) {
      for (std::uint32_t step = 0; step < program.gpus[gpu].blocks[block].steps.size(); ++step) {
        visit(StepLocation{gpu, block, step});
      }
    }
  }
}

[[nodiscard]] inline GpuId checked_peer(const Program& program, const StepLocation& at,
                                        std::optional<GpuId> peer, std::string_view role) {
  if (!peer) {
    at.refuse(fmt::format("the step needs a {} peer, but its block has none", role));
  }
  if (*peer == at.gpu || *peer >= program.gpus.size()) {
    at.refuse(fmt::format("the block's {} peer, {}, is not one of the other GPUs", role, *peer));
  }
  return *peer;
}

/// `end` is the sending or the receiving end, and only one block may use it.
inline void add_to_connection(std::vector<StepLocation>& end, const StepLocation& at) {
  if (!end.empty() && end.front().block != at.block) {
    at.refuse(fmt::format("block {} already uses this peer and channel, so their order is undefined",
                          end.front().block));
  }
  end.push_back(at);
}

inline void check_pairs(const Program& program, const ConnectionKey& key, const Connection& connection) {
  const auto& [sender, receiver, channel] = key;
  const std::size_t pairs = std::min(connection.sends.size(), connection.receives.size());
  if (connection.sends.size() > pairs) {
    connection.sends[pairs].refuse(
        fmt::format("unmatched send: GPU {} has no receive for it on channel {}", receiver, channel));
  }
  if (connection.receives.size() > pairs) {
    connection.receives[pairs].refuse(
        fmt::format("unmatched receive: GPU {} has no send for it on channel {}", sender, channel));
  }
  for (std::size_t pair = 0; pair < pairs; ++pair) {
    const std::uint32_t sent = connection.sends[pair].in(program).count;
    if (const std::uint32_t taken = connection.receives[pair].in(program).count; sent != taken) {
      connection.sends[pair].refuse(fmt::format("sends {} chunks, but its receive ({}) takes {}", sent,
                                                connection.receives[pair].text(), taken));
    }
  }
}

[[nodiscard]] inline std::map<ConnectionKey, Connection> match_connections(const Program& program) {
  std::map<ConnectionKey, Connection> connections;
  for_each_step(program, [&](const StepLocation& at) {
    const Block& block = program.gpus[at.gpu].blocks[at.block];
    if (sends(at.in(program).type)) {
      const GpuId receiver = checked_peer(program, at, block.send, "send");
      add_to_connection(connections[{at.gpu, receiver, block.channel}].sends, at);
    }
    if (receives(at.in(program).type)) {
      const GpuId sender = checked_peer(program, at, block.receive, "receive");
      add_to_connection(connections[{sender, at.gpu, block.channel}].receives, at);
    }
  });
  for (const auto& [key, connection] : connections) {
    check_pairs(program, key, connection);
  }
  return connections;
}

/// Returns a note if some step waits for one that does not announce its end.
[[nodiscard]] inline std::vector<std::string> check_dependencies(const Program& program) {
  std::vector<std::string> notes;
  for_each_step(program, [&](const StepLocation& at) {
    const std::optional<StepRef>& after = at.in(program).after;
    if (!after) {
      return;
    }
    const std::vector<Block>& blocks = program.gpus[at.gpu].blocks;
    if (after->block >= blocks.size() || after->step >= blocks[after->block].steps.size()) {
      at.refuse(fmt::format("waits for block {}, step {}, which does not exist", after->block, after->step));
    }
    if (notes.empty() && !blocks[after->block].steps[after->step].announces) {
      notes.push_back(
          fmt::format("{} waits for block {}, step {}, which lacks hasdep; it is taken to announce its end",
                      at.text(), after->block, after->step));
    }
  });
  return notes;
}

}  // namespace ratsim::msccl::detail
