// The SystemC kernel, at its default time resolution of one picosecond.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <systemc>

#include "kernel.hpp"
#include "paper.hpp"

namespace peer {

class SystemcKernel {
 public:
  // One SC_METHOD and one event serve all of a module's alarms. SystemC's processes are large: with one for
  // each alarm, a big pod spends its time on cache misses.
  class Module : public sc_core::sc_module {
   public:
    SC_HAS_PROCESS(Module);

    // The name is a parameter because SystemC takes its lifetime as the scope of the construction.
    explicit Module(SystemcKernel& /*kernel*/,
                    const sc_core::sc_module_name& module_name = sc_core::sc_gen_unique_name("module"))
        : sc_core::sc_module(module_name), context_(*simcontext()) {
      due_.fill(never);
      SC_METHOD(ring_alarms);
      sensitive << event_;
      dont_initialize();
    }

    std::size_t add_alarm(Process& process) {
      processes_.at(alarms_) = &process;
      return alarms_++;
    }

    void set_alarm(std::size_t slot, Picoseconds time) {
      due_[slot] = std::min(due_[slot], time);
      notify_at(time);
    }

   private:
    void notify_at(Picoseconds time) {
      if (time < notified_for_) {
        notified_for_ = time;
        event_.notify(sc_core::sc_time::from_value(time - context_.time_stamp().value()));
      }
    }

    // Until the end, notified_for_ is the present, so the processes cause no notifications to cancel.
    void ring_alarms() {
      const Picoseconds now = notified_for_;
      for (std::size_t slot = 0; slot < max_alarms_per_module; ++slot) {
        if (due_[slot] == now) {
          due_[slot] = never;
          processes_[slot]->run(now);
        }
      }
      notified_for_ = never;
      notify_at(std::ranges::min(due_));
    }

    std::size_t alarms_ = 0;
    std::array<Process*, max_alarms_per_module> processes_{};
    std::array<Picoseconds, max_alarms_per_module> due_{};
    Picoseconds notified_for_ = never;
    const sc_core::sc_simcontext& context_;
    sc_core::sc_event event_;
  };

  class Alarm {
   public:
    Alarm(Module& owner, Process& process) : owner_(owner), slot_(owner.add_alarm(process)) {}

    void set(Picoseconds time) { owner_.set_alarm(slot_, time); }

   private:
    Module& owner_;
    std::size_t slot_;
  };

  // The update phase costs far less than a process in the next delta cycle.
  class Update : public sc_core::sc_prim_channel {
   public:
    Update(Module& /*owner*/, Process& process) : process_(process) {}

    void request() { request_update(); }

   protected:
    void update() override { process_.run(simcontext()->time_stamp().value()); }

   private:
    Process& process_;
  };

  static void run() { sc_core::sc_start(); }
};

}  // namespace peer
