// "The pod" of docs/timing.md, one instant at a time. It shares no code with the engine that it checks.
#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <stdexcept>
#include <utility>
#include <variant>
#include <vector>

#include "calendar.hpp"
#include "fabric.hpp"
#include "integers.hpp"
#include "lanes.hpp"
#include "launch_commands.hpp"
#include "mmu.hpp"
#include "pod_types.hpp"
#include "port.hpp"
#include "sender.hpp"
#include "step_graph.hpp"

namespace reference {

class Pod {
 public:
  Pod(const PodSettings& settings, const std::vector<Launch>& launches)
      : settings_(settings),
        launches_(launches),
        fabric_(settings),
        graph_(settings, launches, calendar_, [this](Int index) { start(index); }) {
    for (Int gpu = 0; gpu < settings.gpus; ++gpu) {
      gpus_.push_back({Sender(settings), Mmu(settings.mmu)});
    }
  }

  PodResult run() {
    calendar_.run_due();
    while (!graph_.finished()) {
      finish_instant();
      calendar_.advance(next_edge());
      calendar_.run_due();
    }
    result_.steps = graph_.times();
    for (Gpu& gpu : gpus_) {
      result_.at_rest = result_.at_rest && gpu.mmu.at_rest();
      gpu.mmu.begin_cycle();  // the counts are read after step 4 of the next edge, which may be now
      add_counts(gpu.mmu);
    }
    return result_;
  }

 private:
  struct Gpu {
    Sender sender;
    Mmu mmu;
    Port copy_engine{};
    std::multimap<Int, Request> before_edge{};  // by plane, and then in order of arrival
  };

  // Of one request of a multicast.
  struct Copies {
    Int count;
    Int forked_at;
    std::vector<Int> joined{};  // flights
  };

  struct Flight {
    Piece piece;
    Int tag_taken;
    Route route;  // the hops that are left
    std::shared_ptr<Copies> copies{};
  };

  struct RequestsLeft {
    Int to_deliver;
    Int to_complete;
  };

  // Every port holds a packet for at least 1 ps. So even with zero latencies, no phase makes work for an
  // earlier one, and each choice below sees all of this instant's candidates.
  void finish_instant() {
    if (calendar_.now() == next_edge()) {
      const std::vector<Int> begun = graph_.take_begun();
      for (Int gpu = 0; gpu < settings_.gpus; ++gpu) {
        run_cycle(gpu, begun);
      }
      ++next_cycle_;
    }
    join_turns();
    take_tags();
    calendar_.run_due();  // a request can reach its first port at once
    fabric_.serve(calendar_);
    for (Gpu& gpu : gpus_) {
      gpu.copy_engine.serve(calendar_);
    }
  }

  [[nodiscard]] Int next_edge() const { return picoseconds(next_cycle_, settings_.clock_hz); }

  void start(Int index) {
    const Step& step = graph_.step(index);
    const Action finish = [this, index] {
      graph_.deliver(index);
      graph_.complete(index);
    };
    const bool local = step.source == step.destination && !step.in_switch();
    if (step.kind == "delay") {
      calendar_.after(step.duration, finish);
    } else if (step.kind != "store" && step.kind != "load" && step.kind != "atomic" &&
               step.kind != "translate") {
      throw std::invalid_argument("unknown kind of step: " + step.kind);
    } else if (step.bytes == 0 || (local && settings_.copy_bps == 0)) {
      finish();
    } else if (local) {
      const Service copy{.hold = time_to_send(step.bytes, settings_.copy_bps), .rank = index};
      at(gpus_, step.source).copy_engine.enter(calendar_.now(), copy, finish);
    } else {
      starting_.push_back(index);
    }
  }

  void join_turns() {
    std::ranges::sort(starting_, {}, [this](Int index) {
      const Step& step = graph_.step(index);
      return std::pair{
          step.in_switch() ? 0 : (step.destination - step.source + settings_.gpus) % settings_.gpus, index};
    });
    for (const Int index : starting_) {
      const Step& step = graph_.step(index);
      const std::vector<Piece> pieces = cut_transfer(settings_, index, step);
      requests_left_[index] = {length(pieces), length(pieces)};
      if (step.multicast_place <= 0) {
        at(gpus_, step.source).sender.join(pieces);
      }
    }
    starting_.clear();
  }

  void take_tags() {
    for (Gpu& gpu : gpus_) {
      for (const auto& [piece, hold] : gpu.sender.issue(calendar_.now())) {
        const Int id = next_id_++;
        flights_.emplace(id, Flight{piece, calendar_.now(), fabric_.route(graph_.step(piece.step), piece)});
        calendar_.after(hold, [this, id] { move_on(id); });
      }
    }
  }

  void run_cycle(Int number, const std::vector<Int>& begun_launches) {
    Gpu& gpu = at(gpus_, number);
    std::vector<Request> arrivals;
    for (const auto& [plane, request] : std::exchange(gpu.before_edge, {})) {
      arrivals.push_back(request);
    }
    for (const Request& request : arrivals) {
      if (settings_.free_translation) {
        move_on(request.id);
      }
    }
    for (const Done& done : gpu.mmu.begin_cycle()) {
      const Step& step = step_of(done.request.id);
      result_.translated.push_back({step.source, step.destination, done});
      move_on(done.request.id);
    }
    for (const Int launch : begun_launches) {
      give_launch_commands(settings_, at(launches_, launch), number, gpu.mmu);
    }
    // A launch's own requests queue behind its commands, even in the same cycle.
    for (const Request& request : settings_.free_translation ? std::vector<Request>() : arrivals) {
      gpu.mmu.submit(request);
    }
    gpu.mmu.end_cycle();
  }

  void add_counts(const Mmu& mmu) {
    const MmuResult counts = mmu.counts();
    result_.walks += counts.walks;
    result_.reads += counts.reads;
    result_.prefetches += counts.prefetches;
    result_.guesses += counts.guesses;
    result_.wrong_guesses += counts.wrong_guesses;
    result_.merged_walks += counts.merged_walks;
    result_.range_hits += counts.range_hits;
    add(result_.counters, counts.counters);
    add(result_.events, counts.events);
    result_.occupancy += counts.occupancy;
  }

  void move_on(Int id) {
    Route& route = flights_.at(id).route;
    const Hop next = route.front();
    route.pop_front();
    std::visit([this, id](const auto& alternative) { this->take(id, alternative); }, next);
  }

  void take(Int id, const hop::Cross& cross) {
    calendar_.after(cross.latency, [this, id] { move_on(id); });
  }

  void take(Int id, const hop::Pass& pass) {
    pass.port->enter(calendar_.now(), pass.service, [this, id] { move_on(id); });
  }

  void take(Int id, hop::Translate /*unused*/) {
    const Piece& piece = flights_.at(id).piece;
    const Step& step = step_of(id);
    const Int station = station_of(settings_, piece.lane);
    const Request request{id, next_cycle_, station, piece.npa, step.tenant, step.source, step.kind};
    at(gpus_, step.destination).before_edge.emplace(piece.lane, request);
  }

  void take(Int id, const hop::ReturnCredit& credit) {
    calendar_.after(settings_.link_latency, [port = credit.port] { port->add_credits(1); });
    move_on(id);
  }

  void take(Int id, hop::Fork /*unused*/) {
    const Flight first = flights_.at(id);
    const auto copies =
        std::make_shared<Copies>(Copies{graph_.multicast_size(first.piece.step), calendar_.now()});
    flights_.erase(id);
    for (Int place = 0; place < copies->count; ++place) {
      Piece piece = first.piece;
      piece.step += place;
      Route route = fabric_.route(graph_.step(piece.step), piece);
      route.erase(route.begin(), route.end() - length(first.route));
      flights_.emplace(next_id_, Flight{piece, first.tag_taken, route, copies});
      move_on(next_id_++);
    }
  }

  void take(Int id, hop::Join /*unused*/) {
    const std::shared_ptr<Copies> copies = flights_.at(id).copies;
    copies->joined.push_back(id);
    joined_at_[id] = {calendar_.now(), step_of(id).destination};
    if (length(copies->joined) == copies->count) {
      move_on(std::ranges::max(copies->joined, {}, [this](Int copy) { return joined_at_.at(copy); }));
    }
  }

  // The flights that this one stands for.
  [[nodiscard]] std::vector<Int> combined(Int id) const {
    const std::shared_ptr<Copies>& copies = flights_.at(id).copies;
    return copies && length(copies->joined) == copies->count ? copies->joined : std::vector{id};
  }

  void take(Int id, hop::Deliver /*unused*/) {
    for (const Int each : combined(id)) {
      const Int index = flights_.at(each).piece.step;
      if (--requests_left_.at(index).to_deliver == 0) {
        graph_.deliver(index);
      }
    }
    move_on(id);
  }

  void take(Int id, hop::FreeTag /*unused*/) {
    const Flight flight = flights_.at(id);
    at(gpus_, step_of(id).source).sender.free_tag(flight.piece.lane);
    if (is_plane(settings_, flight.piece.lane)) {
      result_.round_trips += calendar_.now() - flight.tag_taken;
    }
    if (flight.copies) {
      result_.round_trips += (flight.copies->count - 1) * (calendar_.now() - flight.copies->forked_at);
    }
    for (const Int each : combined(id)) {
      const Int index = flights_.at(each).piece.step;
      if (--requests_left_.at(index).to_complete == 0) {
        graph_.complete(index);
      }
      flights_.erase(each);
    }
  }

  [[nodiscard]] const Step& step_of(Int id) const { return graph_.step(flights_.at(id).piece.step); }

  PodSettings settings_;
  std::vector<Launch> launches_;
  Calendar calendar_;
  Fabric fabric_;
  StepGraph graph_;
  std::vector<Gpu> gpus_;
  std::vector<Int> starting_;                     // the transfers that start at this instant
  std::map<Int, RequestsLeft> requests_left_;     // by step
  std::map<Int, Flight> flights_;                 // the requests that hold a tag, by id
  std::map<Int, std::pair<Int, Int>> joined_at_;  // time and sender, by id
  Int next_id_ = 0;
  Int next_cycle_ = 0;
  PodResult result_;
};

inline PodResult simulate(const PodSettings& settings, const std::vector<Launch>& launches) {
  return Pod(settings, launches).run();
}

}  // namespace reference
