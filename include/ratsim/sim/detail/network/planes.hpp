#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/core/detail/thread_pool.hpp"
#include "ratsim/fabric/clos.hpp"
#include "ratsim/sim/detail/destination/ingress_pipeline.hpp"
#include "ratsim/sim/detail/scheduler/lookahead.hpp"
#include "ratsim/sim/detail/source/issue_port.hpp"
#include "ratsim/sim/pod_options.hpp"

namespace ratsim::detail {

/// The fabric's side of an epoch. Threads send plane by plane and receive GPU by GPU, and what they have for
/// each other waits for `finish_epoch`. All of it is exact, so their order changes nothing.
class Planes {
 public:
  Planes(const Config& config, const PodOptions& options, bool observed)
      : clock_(checked_clock(config)),
        clos_(config, options.gpus),
        issue_rate_(checked_rate("gpu.issue_bandwidth", config.gpu.issue_bandwidth)),
        issue_ports_(options.gpus),
        flows_(options.gpus),
        short_cuts_(options.short_cuts),
        threads_(std::min(checked_count("threads", options.threads), options.gpus)),
        joins_(clos_.router(), options.short_cuts) {
    planes_.reserve(clos_.planes().size());
    for (const Clos::Plane& plane : clos_.planes()) {
      const auto number = static_cast<StationId>(planes_.size());
      const PlaneAddressMap address_map(router(), number);
      SendContext& context =
          planes_.emplace_back(number, plane.path, plane.tiers, address_map, options.gpus, threads_.size())
              .context();
      context.issue_port = issue_rate_.has_value();
      context.short_cuts = short_cuts_;
    }
    // An observer's records are large, and wait for the end of the epoch.
    const std::size_t smaller = observed ? 32 : 1;
    lookahead_.limit_epoch(
        remote().full_hold() *
        std::max(observed ? least_rounds / 4 : least_rounds,
                 most_packets / smaller / (std::size_t{options.gpus} * router().planes())));
    for (std::uint32_t thread = 0; thread < threads_.size(); ++thread) {
      workers_.emplace_back(thread, options.gpus);
    }
  }

  [[nodiscard]] const Router& router() const { return clos_.router(); }
  [[nodiscard]] const Lookahead& lookahead() const { return lookahead_; }
  [[nodiscard]] const Clock& clock() const { return clock_; }
  [[nodiscard]] Flows& flows() { return flows_; }
  [[nodiscard]] const Flows& flows() const { return flows_; }
  [[nodiscard]] Worker& first_worker() { return workers_.front(); }

  /// A request is complete no sooner than this after it is done in an MMU.
  [[nodiscard]] Picoseconds way_back() const { return remote().acknowledgement; }
  /// A request that is done in an MMU frees a credit, but the next request arrives by that no sooner than
  /// this.
  [[nodiscard]] Picoseconds credit_loop() const { return 2 * remote().from_far_port + 1_ps; }
  [[nodiscard]] Picoseconds on_senders_scale(Cycles at_mmu) const {
    return clock_.time_of(at_mmu) - to_mmu();
  }

  /// Packets that leave their senders before this are all known.
  [[nodiscard]] Picoseconds sent_by(Picoseconds known) const { return known + remote().local; }
  [[nodiscard]] Cycles first_unknown_arrival(Picoseconds known) const {
    return clock_.edge_at_or_after(known + to_mmu() + 1_ps);
  }

  /// Call this before `start`, as soon as the transfer is ready.
  void expect(const Transfer& transfer, Feedback feedback) {
    // Epochs are longer while no step waits, which is a short cut.
    feedback = short_cuts_ ? feedback : Feedback{.delivery_awaited = true, .completion_awaited = true};
    for (const Piece& piece : pieces_of(transfer)) {
      if (piece.bytes > 0_B) {
        lookahead_.include(planes_[clos_.plane_of(piece.link)].path(), transfer.op, feedback,
                           piece.link == Link::node && !issue_rate_);
      }
    }
  }

  /// A source's transfers come in the order in which they join, and none before the last epoch's end.
  void start(Picoseconds time, std::uint32_t step, const Transfer& transfer) {
    if (transfer.in_switch()) [[unlikely]] {
      start_multicast(time, step, transfer);
    } else {
      start_flows(time, step, transfer);
    }
    if (transfer.op != Op::translate && transfer.source != transfer.destination) {
      first_worker().stats.bytes += transfer.bytes - transfer.flag_bytes;
      first_worker().stats.flag_bytes += transfer.flag_bytes;
    }
  }

  /// Runs the senders from `begin` to `end`, and the side links all the way. Adds the GPUs that get packets
  /// to `receivers`.
  void send(Picoseconds begin, Picoseconds end, IndexSet& receivers) {
    begin_epoch(end);
    long_epochs_ += end - begin > lookahead_.of_events() ? 1U : 0U;
    const bool spread = emitted_ + joins_.all().size() * router().planes() > worth_spreading;
    threads_.for_each(active_.size(), spread, [&](std::uint32_t thread, std::size_t at) {
      send_plane(active_[at], begin, end, workers_[thread]);
    });
    joins_.clear();
    emitted_ = 0;
    for (Worker& worker : workers_) {
      emitted_ += std::exchange(worker.emitted, 0);
    }
    std::erase_if(active_, [&](StationId plane) { return plane >= router().planes(); });
    std::ranges::reverse(active_);
    for (const StationId plane : active_) {
      receivers.insert_all(planes_[plane].receiving());
    }
  }

  /// Calls `receive` for each of `count` GPUs, on several threads if that is allowed and worth it.
  template <std::invocable<Worker&, std::size_t> Receive>
  void for_each_receiver(std::size_t count, bool may_spread, Receive&& receive) {
    threads_.for_each(count, may_spread && emitted_ > worth_spreading,
                      [&](std::uint32_t thread, std::size_t at) { receive(workers_[thread], at); });
  }

  [[nodiscard]] IngressPipeline ingress(StationId plane, GpuId gpu, Worker& worker) {
    return {planes_[plane], plane, gpu, clock_, flows_, worker};
  }

  /// The scale-up planes that have packets for a GPU in this epoch, lowest first. They are picked by
  /// arithmetic, as a branch for each could not be predicted.
  [[nodiscard]] std::span<const StationId> planes_into(GpuId gpu, Worker& worker) {
    StationId* const first = worker.planes.room_for(active_.size());
    StationId* place = first;
    for (const StationId plane : active_) {
      *place = plane;
      place += planes_[plane].receiving().contains(gpu) ? 1 : 0;
    }
    return {first, place};
  }

  void finish_epoch(News& news) {
    for (const StationId plane : active_) {
      planes_[plane].receiving().clear();
    }
    for (Worker& worker : workers_) {
      pass_on_notes(worker);
      name_faults(worker, news.faults);
      count_copies(worker, news.notices);
      // If a flow is served and has its replies in one epoch, it is on a side link, which has one worker.
      for (const FlowEnd& end : worker.ends) {
        flows_.finish(end, news.notices);
      }
      worker.ends.clear();
    }
  }

  /// The earliest pending work after the epoch that ended at `end`, given that of the MMUs.
  [[nodiscard]] Picoseconds next_work(Picoseconds end, Picoseconds mmu_work) {
    if (flows_.empty() && multicasts_.empty()) {
      return never<Picoseconds>;
    }
    // Skipping less than this is not worth the search.
    const Picoseconds floor = end + lookahead_.of_events() / 8;
    Picoseconds first = mmu_work;
    for (std::size_t plane = 0; plane < planes_.size() && first > floor; ++plane) {
      first = std::min(
          first, planes_[plane].next_work(floor, [&](GpuId gpu) { return issue_ports_[gpu].free_at(); }));
    }
    return first > floor ? first : end;
  }

  [[nodiscard]] std::uint64_t requests_served() const {
    std::uint64_t total = 0;
    for (const Worker& worker : workers_) {
      total += worker.stats.remote_requests + worker.stats.node_requests + worker.stats.network_requests +
               worker.stats.host_requests;
    }
    return total;
  }

  [[nodiscard]] PodStats stats() const {
    PodStats total;
    for (const Worker& worker : workers_) {
      total += worker.stats;
    }
    return total;
  }

  [[nodiscard]] Counters short_cuts_taken() const {
    Counters taken;
    joins_.report(taken);
    taken.add("long_epochs", long_epochs_);
    for (const Plane& plane : planes_) {
      taken.add("steady_rounds", plane.context().steady_requests);
      taken.add("prepaid_tags", plane.context().prepayments);
    }
    for (const Worker& worker : workers_) {
      taken.add("hit_streams", worker.streamed_hits);
      taken.add("repeated_hits", worker.repeated_hits);
    }
    return taken;
  }

 private:
  /// Packets in an epoch, below which waking the other threads costs more than it saves.
  static constexpr std::size_t worth_spreading = 4096;
  /// In an epoch, to bound the memory of a large pod; but each port may send this many.
  static constexpr std::size_t most_packets = 4U << 20U;
  static constexpr std::size_t least_rounds = 256;

  [[nodiscard]] const Path& remote() const { return planes_.front().path(); }
  [[nodiscard]] Picoseconds to_mmu() const { return remote().local + remote().wire(); }

  [[nodiscard]] std::array<Piece, 3> pieces_of(const Transfer& transfer) const {
    return clos_.route(transfer.source, transfer.destination, transfer.op, transfer.bytes, transfer.via);
  }

  void start_flows(Picoseconds time, std::uint32_t step, const Transfer& transfer) {
    std::uint32_t flows = 0;
    for (const Piece& piece : pieces_of(transfer)) {
      if (piece.bytes > 0_B) {
        Transfer part = transfer;
        part.npa = transfer.npa + piece.offset;
        part.bytes = piece.bytes;
        add_join(time, part, flows_.open(step, part, piece.link), piece.link);
        ++flows;
      }
    }
    if (flows > 1) {
      flows_.share(step, flows, time);
    }
  }

  /// Its steps start together, and so come one after the other.
  void start_multicast(Picoseconds time, std::uint32_t step, const Transfer& transfer) {
    if (transfer.via == Via::multicast) {
      add_join(time, transfer, multicasts_.open(transfer), Link::scale_up);
    }
    multicasts_.add_member(step, transfer);
  }

  void name_faults(Worker& worker, std::vector<std::uint32_t>& steps) {
    for (const auto& [gpu, request] : worker.faults) {
      steps.push_back(
          request.in_switch()
              ? multicasts_.step_of(
                    planes_[SwitchUnit::plane_of(request)].switch_unit().multicast_of(request), gpu)
              : flows_.to(gpu)[request.flow()].step);
    }
    worker.faults.clear();
  }

  void count_copies(Worker& worker, std::vector<Notice>& notices) {
    for (const CopyEvent& event : worker.copy_events) {
      Plane& plane = planes_[SwitchUnit::plane_of(event.header)];
      if (const auto tag = plane.switch_unit().count(event, remote().acknowledgement, multicasts_,
                                                     worker.stats.round_trips, notices)) {
        plane.returns(worker.number).add(tag->owner, tag->time);
      }
    }
    worker.copy_events.clear();
  }

  [[gnu::always_inline]] void add_join(Picoseconds time, const Transfer& transfer, PacketHeader header,
                                       Link link) {
    const Join& join =
        joins_.next() = {time, {transfer.npa, transfer.npa + transfer.bytes, header}, transfer.source};
    if (link == Link::scale_up && joins_.add_to_group(join, flows_)) {
      return;
    }
    const std::uint32_t number = joins_.add(link == Link::scale_up);
    if (link != Link::scale_up) {
      planes_[clos_.plane_of(link)].expect(number);
      return;
    }
    const auto [first, count] =
        router().planes_of(join.source, join.cursor.header.peer(), join.cursor.npa, join.cursor.end);
    for (StationId plane = first; plane < first + count; ++plane) {
      planes_[plane < router().planes() ? plane : plane - router().planes()].expect(number);
    }
  }

  void begin_epoch(Picoseconds end) {
    check_time(end);
    Picoseconds round_trips;
    for (const Worker& worker : workers_) {
      round_trips += worker.stats.round_trips.total();
    }
    if (round_trips > never<Picoseconds>) {
      throw InputError("the run is too long: its round trips add up to more than 2^62 ps");
    }
    // The side links come first, as each is more work.
    active_.clear();
    for (auto number = static_cast<StationId>(planes_.size()); number-- > 0;) {
      Plane& plane = planes_[number];
      plane.context().known = end;
      plane.context().sorter = &first_worker().sorter;
      plane.context().address_map.use_groups(flows_.groups());
      if (plane.active()) {
        active_.push_back(number);
        if (issue_rate_) {
          plane.prepare(joins_.all());
        }
      }
    }
    for (GpuId gpu = 0; issue_rate_ && gpu < issue_ports_.size(); ++gpu) {
      issue_ports_[gpu].issue(gpu, *issue_rate_, planes_);
    }
  }

  void send_plane(StationId number, Picoseconds begin, Picoseconds end, Worker& worker) {
    Plane& plane = planes_[number];
    SendContext& context = plane.context();
    context.sorter = &worker.sorter;
    PodStats& stats = worker.stats;
    if (number < router().planes()) {
      plane.prepare(joins_.all());
      worker.emitted += plane.emit(multicasts_, worker.lockstep, worker.inboxes);
      stats.round_trips.source += context.request_time;
      stats.round_trips.fabric += context.tier_time;
      stats.round_trips.response += context.reply_time;
    } else if (number == clos_.plane_of(Link::node)) {
      if (const Picoseconds halfway = end - lookahead_.of_node_tags(); halfway > begin) {
        stats.node_requests += run_side_link(number, halfway, worker);
      }
      stats.node_requests += run_side_link(number, end, worker);
    } else {
      (number == clos_.plane_of(Link::host) ? stats.host_requests : stats.network_requests) +=
          run_side_link(number, end, worker);
    }
    context.request_time = context.tier_time = context.reply_time = {};
  }

  [[nodiscard]] std::uint64_t run_side_link(StationId number, Picoseconds end, Worker& worker) {
    Plane& plane = planes_[number];
    plane.context().known = end;
    plane.prepare(joins_.all());
    worker.emitted += plane.emit(multicasts_, worker.lockstep, worker.inboxes);
    std::uint64_t requests = 0;
    const std::size_t others = worker.replying.size();
    plane.receiving().for_each([&](GpuId gpu) {
      const IngressPipeline here = ingress(number, gpu, worker);
      requests += here.pass_untranslated(here.packets());
      here.finish();
    });
    plane.receiving().clear();
    for (; worker.replying.size() > others; worker.replying.pop_back()) {
      plane.note_reply_from(worker.replying.back().gpu);
    }
    return requests;
  }

  void pass_on_notes(Worker& worker) {
    for (const auto [plane, gpu] : worker.replying) {
      planes_[plane].note_reply_from(gpu);
    }
    for (const auto [plane, gpu] : worker.blocked) {
      planes_[plane].note_blocked(gpu);
    }
    worker.replying.clear();
    worker.blocked.clear();
  }

  Clock clock_;
  Clos clos_;
  std::vector<Plane> planes_;  // the side links come last
  std::optional<BitsPerSecond> issue_rate_;
  std::vector<IssuePort> issue_ports_;
  Flows flows_;
  Multicasts multicasts_;
  Lookahead lookahead_;
  bool short_cuts_;
  ThreadPool threads_;
  std::vector<Worker> workers_;
  Joins joins_;
  std::vector<StationId> active_;
  std::size_t emitted_ = 0;  // in the last epoch
  std::uint64_t long_epochs_ = 0;
};

}  // namespace ratsim::detail
