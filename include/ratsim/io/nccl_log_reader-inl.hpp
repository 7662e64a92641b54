#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "ratsim/core/detail/sort_stably.hpp"
#include "ratsim/io/detail/nccl_log/calls.hpp"
#include "ratsim/io/detail/rank_builder.hpp"
#include "ratsim/io/detail/table/line_reader.hpp"
#include "ratsim/io/nccl_log_reader.hpp"

namespace ratsim::nccl {
namespace detail {

/// Numbers the GPUs of a log, and finds the members of its communicators.
class LogRanks {
 public:
  explicit LogRanks(const LoggedCalls& log)
      : log_(&log),
        largest_(&*std::ranges::max_element(log.handles, {}, &Handle::ranks)),
        numbers_(log.gpus.size()) {
    if (!alone() && largest_->ranks > log.gpus.size()) {
      throw InputError(fmt::format("{}: missing ranks: this communicator has {}, and the log shows {} GPUs{}",
                                   largest_->place, largest_->ranks, log.gpus.size(),
                                   largest_->rank ? "" : advice));
    }
    number_gpus();
    for (const Handle& handle : log.handles) {
      if (!alone() && handle.rank) {
        enrol(handle);
      }
    }
  }

  /// The log has one GPU, which is to be mirrored.
  [[nodiscard]] bool alone() const { return log_->gpus.size() == 1; }
  [[nodiscard]] GpuId number_of(std::size_t gpu) const { return numbers_[gpu]; }

  [[nodiscard]] chakra::Communicator group_of(const Handle& handle) const {
    chakra::Communicator group{.file = handle.place};
    if (alone() || !handle.rank) {
      if (!alone() && handle.ranks != log_->gpus.size()) {
        throw InputError(fmt::format("{}: the log does not show which {} GPUs this communicator has{}",
                                     handle.place, handle.ranks, advice));
      }
      // No ranks stand for all, however many a mirror has.
      group.ranks.resize(alone() && handle.ranks == largest_->ranks ? 0 : handle.ranks);
      std::iota(group.ranks.begin(), group.ranks.end(), GpuId{0});
      return group;
    }
    for (const std::optional<GpuId> member : members_.at(handle.communicator)) {
      if (!member) {
        throw InputError(fmt::format("{}: missing ranks: no GPU in the log is rank {} of this communicator",
                                     handle.place, group.ranks.size()));
      }
      group.ranks.push_back(*member);
    }
    return group;
  }

 private:
  static constexpr const char* advice = "; log with NCCL_DEBUG_SUBSYS=INIT,COLL";

  /// By their ranks in the largest communicator, as far as the log shows those.
  void number_gpus() {
    std::vector<std::optional<GpuId>> ranks(log_->gpus.size());
    for (const Handle& handle : log_->handles) {
      if (handle.communicator == largest_->communicator && handle.ranks == ranks.size()) {
        ranks[handle.gpu] = handle.rank;
      }
    }
    std::vector<std::size_t> order(ranks.size());
    std::iota(order.begin(), order.end(), std::size_t{0});
    ratsim::detail::sort_stably(order, [&](std::size_t at) {
      const LoggedGpu& gpu = log_->gpus[at];
      return std::tuple(ranks[at], gpu.global_rank, gpu.host.size(), gpu.host, gpu.device.size(), gpu.device,
                        gpu.process);
    });
    for (GpuId number = 0; number < order.size(); ++number) {
      numbers_[order[number]] = number;
    }
  }

  void enrol(const Handle& handle) {
    std::vector<std::optional<GpuId>>& members = members_[handle.communicator];
    members.resize(handle.ranks);
    if (std::exchange(members[handle.rank.value_or(0)], numbers_[handle.gpu])) {
      throw InputError(
          fmt::format("{}: another GPU is rank {} of this communicator too; the log holds several runs, or "
                      "names no commId",
                      handle.place, handle.rank.value_or(0)));
    }
  }

  const LoggedCalls* log_;
  const Handle* largest_;
  std::vector<GpuId> numbers_;
  std::map<std::string, std::vector<std::optional<GpuId>>> members_;
};

/// One stream's calls in order. The log does not show where a group of sends and receives ends.
class StreamOfCalls {
 public:
  void add(LoggedCall call, ratsim::detail::RankBuilder& rank) {
    if (!joins_group(call)) {
      flush(rank);
    }
    launch_ = {call.handle, std::move(call.launch)};
    group_.push_back(std::move(call.node));
  }

  void flush(ratsim::detail::RankBuilder& rank) {
    if (!group_.empty()) {
      tail_ = {rank.add_group(std::exchange(group_, {}), tail_)};
    }
  }

 private:
  /// `opCount` does not rise in every version, so a group also ends where its first call comes again.
  [[nodiscard]] bool joins_group(const LoggedCall& call) const {
    const chakra::Node& node = call.node;
    if (group_.empty() || node.comm_type || group_.front().comm_type ||
        std::tie(call.handle, call.launch) != launch_) {
      return false;
    }
    const chakra::Node& first = group_.front();
    return node.source != first.source || node.destination != first.destination ||
           std::ranges::all_of(group_, [&](const chakra::Node& other) { return other.type == node.type; });
  }

  std::vector<chakra::Node> group_;
  std::tuple<std::size_t, std::string> launch_;
  std::vector<chakra::NodeId> tail_;
};

/// A job that was stopped leaves some GPUs a few calls ahead. Returns whether there were such calls.
inline bool leave_out_unanswered(chakra::Trace& trace) {
  // A communicator, and for a message its two ends.
  using Queue = std::tuple<std::int64_t, std::optional<GpuId>, std::optional<GpuId>>;
  std::map<Queue, std::map<std::pair<GpuId, chakra::NodeType>, std::vector<chakra::Node*>>> queues;
  for (GpuId gpu = 0; gpu < trace.ranks.size(); ++gpu) {
    for (chakra::Node& node : trace.ranks[gpu].nodes) {
      if (node.type >= chakra::NodeType::send) {
        const Queue queue = node.comm_type
                                ? Queue(node.tag, {}, {})
                                : Queue(node.tag, node.source.value_or(gpu), node.destination.value_or(gpu));
        queues[queue][{gpu, node.type}].push_back(&node);
      }
    }
  }
  bool any = false;
  for (const auto& [queue, ends] : queues) {
    std::size_t common = SIZE_MAX;
    for (const auto& [end, calls] : ends) {
      common = std::min(common, calls.size());
    }
    for (const auto& [end, calls] : ends) {
      for (chakra::Node* const node : std::span(calls).subspan(common)) {
        *node = {
            .id = node->id, .type = chakra::NodeType::metadata, .after = node->after, .stream = node->stream};
        any = true;
      }
    }
  }
  return any;
}

[[nodiscard]] inline chakra::Rank rank_of(LoggedGpu& gpu, const LoggedCalls& log, const LogRanks& ranks,
                                          std::map<std::string, std::int64_t>& tags,
                                          chakra::Communicators& groups) {
  ratsim::detail::RankBuilder rank(gpu.file);
  std::map<std::uint64_t, StreamOfCalls> streams;
  for (LoggedCall& call : gpu.calls) {
    const Handle& handle = log.handles[call.handle];
    const auto [tag, added] = tags.try_emplace(handle.communicator, std::ssize(tags));
    call.node.tag = tag->second;
    call.node.group = fmt::format("comm {}", tag->second);
    if (added) {
      groups[call.node.group] = ranks.group_of(handle);
    }
    const std::vector<GpuId>& members = groups[call.node.group].ranks;
    if (std::optional<GpuId>& peer = call.node.source ? call.node.source : call.node.destination;
        peer && !members.empty()) {
      peer = members[*peer];
    }
    streams[call.stream].add(std::move(call), rank);
  }
  for (auto& [address, stream] : streams) {
    stream.flush(rank);
  }
  return std::move(rank).finish();
}

}  // namespace detail

RATSIM_INLINE LogReader::LogReader() : calls_(std::make_shared<detail::LoggedCalls>()) {}

RATSIM_INLINE void LogReader::read(std::istream& stream, const std::string& name) {
  first_name_ = first_name_.empty() ? name : first_name_;
  ratsim::detail::LineReader lines(stream, name);
  while (const std::optional<std::string_view> text = lines.next()) {
    if (const std::optional<detail::LogLine> line = detail::LogLine::of(*text)) {
      try {
        calls_->add(*line, name, lines.line_number());
      } catch (const InputError& error) {
        lines.refuse_at(lines.line_number(), error.what());
      }
    }
  }
}

RATSIM_INLINE chakra::Trace LogReader::trace() && {
  detail::LoggedCalls& log = *calls_;
  if (std::ranges::all_of(log.gpus, [](const detail::LoggedGpu& gpu) { return gpu.calls.empty(); })) {
    throw InputError(fmt::format(
        "{}: is a log of NCCL with no calls; log with NCCL_DEBUG=INFO and NCCL_DEBUG_SUBSYS=INIT,COLL",
        first_name_));
  }
  const detail::LogRanks ranks(log);
  chakra::Trace trace{
      .ranks = std::vector<chakra::Rank>(log.gpus.size()),
      .format = "NCCL's log",
      .notes = {"NCCL's log has no times, so each stream's calls follow each other with no compute between"}};
  std::map<std::string, std::int64_t> tags;
  for (std::size_t gpu = 0; gpu < log.gpus.size(); ++gpu) {
    trace.ranks[ranks.number_of(gpu)] = detail::rank_of(log.gpus[gpu], log, ranks, tags, trace.groups);
  }
  if (!ranks.alone() && detail::leave_out_unanswered(trace)) {
    trace.notes.emplace_back("the last calls of some GPUs have no partner in the log, and are left out");
  }
  if (ranks.alone() &&
      std::ranges::any_of(trace.groups, [](const auto& group) { return !group.second.ranks.empty(); })) {
    trace.notes.emplace_back(
        "one GPU's log does not show the members of a smaller communicator, so they are taken to be "
        "neighbours");
  }
  return trace;
}

}  // namespace ratsim::nccl
