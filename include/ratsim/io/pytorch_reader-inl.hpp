#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <queue>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "ratsim/core/detail/sort_stably.hpp"
#include "ratsim/io/detail/pytorch/events.hpp"
#include "ratsim/io/detail/rank_builder.hpp"
#include "ratsim/io/pytorch_reader.hpp"

namespace ratsim::pytorch {
namespace detail {

/// Turns the events of one file into a graph that takes the recorded time if its calls do.
class ProfileBuilder {
 public:
  ProfileBuilder(Events events, const std::string& name)
      : events_(std::move(events)), name_(name), rank_(name) {
    if (const Json& info = events_.distributed; info.is_object()) {
      profile_.number = static_cast<GpuId>(count_at(info, "rank", max_gpus - 1));
      profile_.world_size = static_cast<GpuId>(count_at(info, "world_size", max_gpus));
    }
  }

  [[nodiscard]] Profile build() && {
    if (events_.kernels.empty()) {
      stand_in_for_kernels();
    }
    ratsim::detail::sort_stably(events_.kernels, &Kernel::start);
    give_calls_to_kernels();
    if (calls_of_.empty()) {
      throw InputError("has no collective, send or receive; the profiler names them from PyTorch 2.2 on");
    }
    for (std::size_t at = 0; at < events_.kernels.size(); ++at) {
      add(at);
    }
    profile_.rank = std::move(rank_).finish();
    profile_.rank.groups = std::move(groups_);
    return std::move(profile_);
  }

 private:
  using End = std::pair<Moment, chakra::NodeId>;

  [[nodiscard]] static bool moves_data(const Call& call) {
    return call.node.type != chakra::NodeType::invalid;
  }

  /// For a profile of the host alone.
  void stand_in_for_kernels() {
    for (const auto& [operation, call] : events_.calls) {
      if (moves_data(call)) {
        events_.kernels.push_back(
            {.start = call.recorded, .end = call.recorded, .operation = operation, .is_nccl = true});
      }
    }
    profile_.notes.emplace_back(
        "the profile has no kernels, so its calls run in turn, as far apart as the host made them");
  }

  /// Calls that were coalesced have no kernel of their own, but one that was launched after them.
  void give_calls_to_kernels() {
    std::multimap<Moment, std::size_t> unnamed;
    for (std::size_t at = 0; at < events_.kernels.size(); ++at) {
      const Kernel& kernel = events_.kernels[at];
      const auto call = events_.calls.find(kernel.operation);
      if (kernel.is_nccl && call != events_.calls.end() && moves_data(call->second)) {
        calls_of_[at].push_back(std::move(events_.calls.extract(call).mapped()));
      } else if (kernel.is_nccl) {
        const auto launch = events_.launches.find(kernel.correlation);
        unnamed.emplace(launch == events_.launches.end() ? kernel.start : launch->second, at);
      }
    }
    bool lost = false;
    for (auto& [operation, call] : events_.calls) {
      if (moves_data(call) && call.group_size > 1) {
        const auto kernel = unnamed.lower_bound(call.recorded);
        lost = lost || kernel == unnamed.end();
        if (kernel != unnamed.end()) {
          calls_of_[kernel->second].push_back(std::move(call));
        }
      }
    }
    if (lost) {
      profile_.notes.emplace_back("some calls have no kernel in the profile, and are left out");
    }
    if (std::ranges::any_of(unnamed,
                            [&](const auto& kernel) { return !calls_of_.contains(kernel.second); })) {
      profile_.notes.emplace_back(
          "some kernels of NCCL name no call, so they take their recorded time and move no data");
    }
  }

  [[nodiscard]] std::vector<GpuId> ranks_of(const Call& call) const {
    const Json& info = events_.distributed;
    if (call.ranks.size() == call.group_size) {
      return call.ranks;
    }
    for (const Json& group : info.contains("pg_config") ? info["pg_config"] : Json::array()) {
      if (text_at(group, "pg_name") == call.group) {
        return ranks_in(text_at(group, "ranks"));
      }
    }
    if (call.group_size != profile_.world_size.value_or(call.group_size)) {
      throw InputError(fmt::format("the ranks of group {} are not recorded", quote(call.group)));
    }
    return {};
  }

  [[nodiscard]] chakra::Node node_of(Call call) {
    if (call.uneven && profile_.notes.end() == std::ranges::find(profile_.notes, uneven_note)) {
      profile_.notes.emplace_back(uneven_note);
    }
    if (call.node.type == chakra::NodeType::collective) {
      std::vector<GpuId> ranks = ranks_of(call);
      // A group of all ranks stays one in a mirror of any size.
      if (ranks.size() == profile_.world_size && std::ranges::is_sorted(ranks)) {
        ranks.clear();
      }
      call.node.group = ranks.empty() ? call.group + " of all ranks"
                                      : fmt::format("{} of {}", call.group, fmt::join(ranks, ","));
      groups_.try_emplace(call.node.group,
                          chakra::Communicator{std::move(ranks), name_, profile_.world_size});
    }
    return std::move(call.node);
  }

  [[nodiscard]] static chakra::Node lasting(Moment microseconds) {
    if (microseconds > 1e12) {
      throw InputError("its events lie more than eleven days apart");
    }
    return {.type = chakra::NodeType::compute,
            .duration = 1_ns * std::max(1LL, std::llround(microseconds * 1e3))};
  }

  /// A kernel is taken to have waited for its stream, for whatever ended last before it, and then for the
  /// host.
  void add(std::size_t at) {
    const Kernel& kernel = events_.kernels[at];
    for (; !running_.empty() && running_.top().first <= kernel.start; running_.pop()) {
      ended_last_ = running_.top();
    }
    std::vector<chakra::NodeId> after;
    Moment ready = events_.kernels.front().start;
    std::optional<End>& tail = tails_[kernel.stream];
    for (const std::optional<End>& earlier : {tail, ended_last_}) {
      if (earlier) {
        ready = std::max(ready, earlier->first);
        after.push_back(earlier->second);
      }
    }
    const auto calls = calls_of_.find(at);
    if (calls == calls_of_.end()) {
      tail = {kernel.end, rank_.add(lasting(kernel.end - ready), after)};
    } else {
      if (kernel.start > ready) {
        after = {rank_.add(lasting(kernel.start - ready), after)};
      }
      std::vector<chakra::Node> nodes;
      for (Call& call : calls->second) {
        nodes.push_back(node_of(std::move(call)));
      }
      tail = {kernel.end, rank_.add_group(std::move(nodes), after)};
    }
    running_.push(*tail);
  }

  static constexpr std::string_view uneven_note =
      "an All-to-All has uneven splits; each input is cut evenly among the peers";

  Events events_;
  std::string name_;
  ratsim::detail::RankBuilder rank_;
  Profile profile_;
  chakra::Communicators groups_;
  std::map<std::size_t, std::vector<Call>> calls_of_;  // by kernel
  std::map<std::int64_t, std::optional<End>> tails_;   // by stream
  std::priority_queue<End, std::vector<End>, std::greater<>> running_;
  std::optional<End> ended_last_;
};

}  // namespace detail

RATSIM_INLINE Profile read_profile(std::istream& stream, const std::string& name) {
  detail::Events events = detail::read_events(stream, name);
  return blaming(name, [&] { return detail::ProfileBuilder(std::move(events), name).build(); });
}

RATSIM_INLINE chakra::Trace trace_of(std::vector<Profile> profiles) {
  ratsim::detail::sort_stably(profiles, &Profile::number);
  chakra::Trace trace{.format = "a profile"};
  for (Profile& profile : profiles) {
    const std::size_t expected = trace.ranks.size();
    if (profiles.size() > 1 && profile.number != expected) {
      throw InputError(
          profile.number > expected
              ? fmt::format("{}: missing ranks: it is of rank {}, and there is no file for {}",
                            profile.rank.file, *profile.number, expected)
              : fmt::format("{}: {}", profile.rank.file,
                            profile.number ? fmt::format("is a second file of rank {}, beside {}",
                                                         *profile.number, trace.ranks.back().file)
                                           : "names no rank (distributedInfo), so it can only be mirrored"));
    }
    trace.groups.merge(profile.rank.groups);
    for (std::string& note : profile.notes) {
      if (std::ranges::count(trace.notes, note) == 0) {
        trace.notes.push_back(std::move(note));
      }
    }
    trace.ranks.push_back(std::move(profile.rank));
  }
  return trace;
}

}  // namespace ratsim::pytorch
