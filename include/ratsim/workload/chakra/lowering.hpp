#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <queue>
#include <set>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "ratsim/workload/chakra/call_steps.hpp"
#include "ratsim/workload/chakra/options.hpp"

namespace ratsim::chakra::detail {

[[nodiscard]] inline bool timed_by_operations(const Node& node) {
  return node.type == NodeType::compute && node.duration == 0_ps && node.operations > 0;
}

/// Plays the trace on a rough clock, and adds each node's steps when it starts. A step so waits only for
/// earlier ones, and the order that this gives to the nodes of a queue cannot deadlock.
class Lowering {
 public:
  Lowering(const PodGraph& graph, const Matches& matches, const Options& options, const Config& config)
      : graph_(&graph),
        matches_(&matches),
        options_(&options),
        calls_(graph, matches, options, config),
        states_(graph.gpus()),
        queues_(graph.gpus()),
        arrivals_(matches.collectives.size()) {}

  [[nodiscard]] Workload run() && {
    prepare();
    while (!events_.empty()) {
      const auto [time, event, gpu, index] = events_.top();
      events_.pop();
      now_ = time;
      const Place place{.gpu = gpu, .index = index};
      if (event == Event::ready) {
        blaming(place, &Lowering::arrive);
      } else if (const IssueQueue& queue = *queue_of(place); !queue.ready.empty()) {
        blaming({.gpu = gpu, .index = *queue.ready.begin()}, &Lowering::try_to_issue);
      }
    }
    check_finished();
    return std::move(calls_.workload());
  }

 private:
  template <std::totally_ordered T>
  using LeastFirst = std::priority_queue<T, std::vector<T>, std::greater<>>;

  /// A queue chooses only when all nodes of that instant are ready.
  enum class Event : std::uint8_t { ready, queue_free };

  struct State {
    Picoseconds ready{};
    std::size_t waiting = 0;
    /// Its collective or message.
    std::size_t match = 0;
    std::optional<StepId> end{};
    /// Of a receive: the step whose delivery it waits for.
    StepId arrival = 0;
  };

  /// Runs one node at a time, the first in the file of those that are ready.
  struct IssueQueue {
    std::set<NodeIndex> ready;
    std::optional<StepId> last;
    Picoseconds free_at;
  };

  /// For the nodes that name no stream, as in ASTRA-sim.
  struct IssueQueues {
    IssueQueue host;
    IssueQueue compute;
    IssueQueue communication;
  };

  /// The same for all settings, so that the runs of a sweep share one order.
  [[nodiscard]] static Picoseconds rough_time(Bytes size) {
    return 2_us + serialisation_time(size, 400_GBps);
  }

  [[nodiscard]] State& state(Place place) { return states_[place.gpu][place.index]; }

  /// Null if the node waits for its dependencies alone.
  [[nodiscard]] IssueQueue* queue_of(Place place) {
    const Node& node = graph_->node(place);
    IssueQueues& own = queues_[place.gpu];
    if (node.type <= NodeType::metadata || node.stream) {
      return nullptr;
    }
    if (node.on_host || node.type == NodeType::compute) {
      return node.on_host ? &own.host : &own.compute;
    }
    return node.type == NodeType::send || node.type == NodeType::collective ? &own.communication : nullptr;
  }

  /// The nodes that start together with this one, which is among them.
  [[nodiscard]] std::span<const Place> participants(const Place& place) {
    const Node& node = graph_->node(place);
    return node.type == NodeType::collective && !node.on_host
               ? std::span<const Place>(matches_->collectives[state(place).match].members)
               : std::span(&place, 1);
  }

  [[nodiscard]] Picoseconds duration_of(const Node& node) const {
    return timed_by_operations(node)
               ? Picoseconds(ratsim::detail::scale_up(node.operations, ratsim::detail::picoseconds_per_second,
                                                      options_->operations_per_second))
               : node.duration;
  }

  void prepare() {
    for (GpuId gpu = 0; gpu < graph_->gpus(); ++gpu) {
      const RankGraph& rank = graph_->of(gpu);
      states_[gpu].resize(rank.size());
      for (NodeIndex index = 0; index < rank.size(); ++index) {
        const Node& node = rank.rank().nodes[index];
        const bool awaits_send = node.type == NodeType::receive && uses_fabric(node);
        states_[gpu][index].waiting = rank.earlier(index).size() + (awaits_send ? 1 : 0);
        if (states_[gpu][index].waiting == 0) {
          events_.emplace(0_ps, Event::ready, gpu, index);
        }
      }
    }
    for (std::size_t match = 0; match < matches_->collectives.size(); ++match) {
      for (const Place member : matches_->collectives[match].members) {
        state(member).match = match;
      }
    }
    for (std::size_t match = 0; match < matches_->messages.size(); ++match) {
      state(matches_->messages[match].send).match = match;
      state(matches_->messages[match].receive).match = match;
    }
  }

  [[nodiscard]] std::vector<Dependency> dependencies(Place place) {
    std::vector<Dependency> after;
    for (const NodeIndex index : graph_->of(place.gpu).earlier(place.index)) {
      after.emplace_back(*states_[place.gpu][index].end);
    }
    if (const IssueQueue* queue = queue_of(place);
        queue != nullptr && queue->last &&
        std::ranges::find(after, *queue->last, &Dependency::step) == after.end()) {
      after.emplace_back(*queue->last);
    }
    return after;
  }

  void release(Place place, Picoseconds time) {
    State& waiter = state(place);
    waiter.ready = std::max(waiter.ready, time);
    if (--waiter.waiting == 0) {
      events_.emplace(waiter.ready, Event::ready, place.gpu, place.index);
    }
  }

  void finish(Place place, StepId end, Picoseconds duration = 0_ps) {
    ratsim::detail::check_time(now_ + duration);
    state(place).end = end;
    if (IssueQueue* queue = queue_of(place)) {
      queue->ready.erase(place.index);
      queue->last = end;
      queue->free_at = now_ + duration;
      events_.emplace(queue->free_at, Event::queue_free, place.gpu, place.index);
    }
    for (const NodeIndex index : graph_->of(place.gpu).later(place.index)) {
      release({.gpu = place.gpu, .index = index}, now_ + duration);
    }
  }

  void blaming(Place place, void (Lowering::*action)(Place)) {
    try {
      (this->*action)(place);
    } catch (const InputError& error) {
      graph_->refuse(place, error.what());
    }
  }

  /// The node's dependencies have ended. A collective is ready when those of all its members have.
  void arrive(Place place) {
    const std::span<const Place> together = participants(place);
    if (together.size() > 1 && ++arrivals_[state(place).match] < together.size()) {
      return;
    }
    bool queued = false;
    for (const Place member : together) {
      if (IssueQueue* queue = queue_of(member)) {
        queue->ready.insert(member.index);
        events_.emplace(now_, Event::queue_free, member.gpu, member.index);
        queued = true;
      }
    }
    if (!queued) {
      issue(place);
    }
  }

  /// If a participant's queue is busy, that queue tries again when it is free.
  void try_to_issue(Place place) {
    if (std::ranges::all_of(participants(place), [this](Place member) {
          const IssueQueue* queue = queue_of(member);
          return queue == nullptr || queue->free_at <= now_;
        })) {
      issue(place);
    }
  }

  void issue(Place place) {
    const Node& node = graph_->node(place);
    const std::size_t match = state(place).match;
    if (node.type <= NodeType::metadata) {
      finish(place, calls_.join(place.gpu, dependencies(place)));
    } else if (!uses_fabric(node)) {
      const Picoseconds duration = duration_of(node);
      finish(place,
             calls_.workload().add_delay({.gpu = place.gpu, .duration = duration}, dependencies(place)),
             duration);
    } else if (node.type == NodeType::send) {
      send(matches_->messages[match]);
    } else if (node.type == NodeType::receive) {
      std::vector<Dependency> after = dependencies(place);
      after.emplace_back(state(place).arrival, Milestone::delivered);
      finish(place, calls_.join(place.gpu, std::move(after)));
    } else {
      run_collective(matches_->collectives[match]);
    }
  }

  void send(const Message& message) {
    const auto [end, arrival] = calls_.add_message(message, dependencies(message.send));
    state(message.receive).arrival = arrival;
    finish(message.send, end, rough_time(message.size));
    release(message.receive, now_ + rough_time(message.size));
  }

  void run_collective(const CollectiveCall& call) {
    Frontier after(graph_->gpus());
    for (const Place member : call.members) {
      after[member.gpu] = dependencies(member);
    }
    const std::vector<StepId> ends = calls_.add_collective(call, std::move(after));
    const bool moves_data = call.kind && matches_->grids[call.group].size() > 1;
    for (std::size_t at = 0; at < ends.size(); ++at) {
      finish(call.members[at], ends[at], moves_data ? rough_time(call.size) : 0_ps);
    }
  }

  /// With no cycle inside a rank, a node that is stuck though its own dependencies ended waits for a peer.
  void check_finished() {
    for (GpuId gpu = 0; gpu < graph_->gpus(); ++gpu) {
      const auto ended = [&](NodeIndex index) { return states_[gpu][index].end.has_value(); };
      for (NodeIndex index = 0; index < graph_->of(gpu).size(); ++index) {
        if (!ended(index) && std::ranges::all_of(graph_->of(gpu).earlier(index), ended)) {
          const Place place{.gpu = gpu, .index = index};
          graph_->refuse(place, fmt::format("deadlock: it waits for {}, which never starts",
                                            graph_->name(awaited(place))));
        }
      }
    }
  }

  [[nodiscard]] Place awaited(Place place) {
    const std::size_t match = state(place).match;
    return graph_->node(place).type == NodeType::receive
               ? matches_->messages[match].send
               : *std::ranges::find_if(matches_->collectives[match].members,
                                       [&](Place member) { return state(member).waiting > 0; });
  }

  const PodGraph* graph_;
  const Matches* matches_;
  const Options* options_;
  CallSteps calls_;
  std::vector<std::vector<State>> states_;
  std::vector<IssueQueues> queues_;
  std::vector<std::size_t> arrivals_;
  LeastFirst<std::tuple<Picoseconds, Event, GpuId, NodeIndex>> events_;
  Picoseconds now_;
};

}  // namespace ratsim::chakra::detail
