#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ratsim/io/detail/mscclpp/node.hpp"
#include "ratsim/workload/mscclpp/plan.hpp"

// The names that both schemas use, and the operands that each operation takes.
namespace ratsim::mscclpp::detail {

enum class Schema : std::uint8_t { v1, v2 };
enum class Role : std::uint8_t { none, local, local_packets, remote, remote_packets, group, group_packets };

/// Of the first operand, the second and all the others. Only the first is required.
using Roles = std::array<Role, 3>;

struct Form {
  std::string_view v1_name;
  std::string_view v2_name;
  Action action;
  Roles sources{};
  Roles destinations{};
  Sequel sequel = Sequel::nothing;

  [[nodiscard]] bool moves_data() const { return action == Action::move || action == Action::get; }
  [[nodiscard]] bool only_puts() const {
    return destinations[0] == Role::remote || destinations[0] == Role::remote_packets;
  }
};

inline constexpr auto forms = [] {
  using enum Role;
  const auto then = [](Role first, Role others) { return Roles{first, others, others}; };
  const auto all = [](Role role) { return Roles{role, role, role}; };
  return std::to_array<Form>({
      {"nop", "nop", Action::nop},
      {"barrier", "barrier", Action::barrier},
      {"signal", "signal", Action::signal},
      {"", "rlxsignal", Action::signal},
      {"wait", "wait", Action::wait},
      {"", "rlxwait", Action::wait},
      {"flush", "flush", Action::flush},
      {"", "sem_acquire", Action::acquire},
      {"", "sem_release", Action::release},
      {"get", "get", Action::get, all(remote), all(local)},
      {"put", "put", Action::move, all(local), all(remote)},
      {"pws", "pws", Action::move, all(local), all(remote), Sequel::signal},
      {"pwsf", "pwsf", Action::move, all(local), all(remote), Sequel::signal_and_flush},
      {"copy", "copy", Action::move, {local}, {local}},
      {"re", "re", Action::move, all(local), {local}},
      {"rs", "res", Action::move, all(local), then(local, remote)},
      {"rrc", "rre", Action::move, then(local, remote), {local}},
      {"rrcs", "rres", Action::move, then(local, remote), then(local, remote)},
      {"ppkt", "ppkt", Action::move, all(local), all(remote_packets)},
      {"rppkt", "rppkt", Action::move, all(local_packets), all(remote_packets)},
      {"tpkt", "cpkt", Action::move, {local}, {local_packets}},
      {"cpkt", "upkt", Action::move, {local_packets}, {local}},
      {"rpkt", "repkt", Action::move, then(local, local_packets), {local}},
      {"rspkt", "respkt", Action::move, then(local, local_packets), then(local, remote_packets)},
      {"", "recpkt", Action::move, then(local, local_packets), {local, local_packets}},
      {"", "recspkt", Action::move, then(local, local_packets), {local, local_packets, remote_packets}},
      {"glres", "glres", Action::move, all(group), all(group)},
      {"", "gstore", Action::move, {local}, {group}},
      {"", "gstorepkt", Action::move, {local_packets}, {group_packets}},
  });
}();

[[nodiscard]] inline const Form& form_of(const Node& op, Schema schema) {
  const std::string name = op.at("name").text();
  for (const Form& form : forms) {
    if (!name.empty() && name == (schema == Schema::v1 ? form.v1_name : form.v2_name)) {
      return form;
    }
  }
  op.refuse(fmt::format("the operation {} is not known in this schema", quote(name)));
}

[[nodiscard]] inline Buffer buffer_of(const Node& node) {
  const std::string name = node.text();
  if (name != "i" && name != "o" && name != "s") {
    node.refuse(fmt::format("the buffer {} is not one of i, o, s", quote(name)));
  }
  if (name == "s") {
    return Buffer::scratch;
  }
  return name == "i" ? Buffer::input : Buffer::output;
}

[[nodiscard]] inline bool is_switch(const Node& type) {
  return type.text() == "switch" || type.text() == "nvls";
}

[[nodiscard]] inline ChannelType channel_type_of(const Node& node) {
  const std::string name = node.text();
  if (name == "memory" || name == "sm") {
    return ChannelType::memory;
  }
  if (name == "port" || name == "proxy") {
    return ChannelType::port;
  }
  node.refuse(is_switch(node) ? "only an in-switch operation can use a switch channel"
                              : fmt::format("the channel type {} is not memory or port", quote(name)));
}

/// One GPU's view of the others.
class Peers {
 public:
  Peers(GpuId self, GpuId gpus) : self_(self), gpus_(gpus) {}

  [[nodiscard]] GpuId self() const { return self_; }

  [[nodiscard]] GpuId peer(const Node& rank) const {
    const GpuId given = rank.number();
    if (given == self_ || given >= gpus_) {
      rank.refuse(fmt::format("{} is not one of the other GPUs", given));
    }
    return given;
  }

  /// One for each group of a switch channel, with no index yet.
  [[nodiscard]] std::vector<Operand> switch_channels(const Node& buffer,
                                                     const std::vector<Node>& groups) const {
    std::vector<Operand> channels;
    for (const Node& group : groups) {
      Operand& channel = channels.emplace_back(Operand{.gpu = self_, .buffer = buffer_of(buffer)});
      for (const Node& rank : group.at("ranks").items()) {
        const GpuId member = rank.index(gpus_, "the GPUs");
        if (std::ranges::count(channel.group, member) > 0) {
          rank.refuse(fmt::format("GPU {} is twice in one group", member));
        }
        channel.group.push_back(member);
      }
      if (channel.group.empty()) {
        group.refuse("the group has no ranks");
      }
    }
    return channels;
  }

  [[nodiscard]] Channel connect(ChannelType type, const Node& rank) {
    const GpuId other = peer(rank);
    return {.type = type, .peer = other, .ordinal = connected_[{type, other}]++};
  }

 private:
  GpuId self_;
  GpuId gpus_;
  std::map<std::pair<ChannelType, GpuId>, std::uint32_t> connected_;
};

/// Checks one side's operands against their roles, and marks those that are packets.
inline void cast(const Node& op, GpuId self, const Roles& roles, std::string_view side,
                 std::vector<Operand>& operands) {
  if (operands.empty()) {
    op.refuse(fmt::format("the operation has no {}", side));
  }
  for (std::size_t position = 0; position < operands.size(); ++position) {
    Operand& operand = operands[position];
    const Role role = roles.at(std::min(position, roles.size() - 1));
    if (role == Role::none) {
      op.refuse(fmt::format("the operation takes {} {}(s), not {}", position, side, operands.size()));
    }
    if (const bool in_switch = role == Role::group || role == Role::group_packets;
        in_switch == operand.group.empty()) {
      op.refuse(fmt::format("{} {} must {}be on a switch channel", side, position, in_switch ? "" : "not "));
    }
    if (const bool remote = role == Role::remote || role == Role::remote_packets;
        remote == (operand.gpu == self)) {
      op.refuse(fmt::format("{} {} must be {}", side, position, remote ? "remote" : "local"));
    }
    operand.packets =
        role == Role::local_packets || role == Role::remote_packets || role == Role::group_packets;
    if (operand.packets && operand.buffer != Buffer::scratch) {
      op.refuse(fmt::format("{} {} holds packets, so it must be in scratch", side, position));
    }
  }
}

/// For an operation that moves data. `port` says whether it does so on port channels.
inline void check_operands(const Node& op, GpuId self, const Form& form, bool port, Operation& operation) {
  cast(op, self, form.sources, "source", operation.sources);
  cast(op, self, form.destinations, "destination", operation.destinations);
  if (port && !form.only_puts()) {
    op.refuse("a port channel can only put");
  }
  if (!port && form.sequel != Sequel::nothing) {
    op.refuse("a put with a signal needs a port channel");
  }
  if (port &&
      !std::ranges::equal(operation.channels, operation.destinations, {}, &Channel::peer, &Operand::gpu)) {
    op.refuse("each destination needs a port channel to its GPU");
  }
}

}  // namespace ratsim::mscclpp::detail
