// What the model asks of an event kernel.
#pragma once

#include <concepts>
#include <cstddef>

#include "paper.hpp"

namespace peer {

// A process must set its alarm again whenever it runs, and must tolerate running with nothing due.
class Process {
 public:
  Process() = default;
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  virtual ~Process() = default;

  virtual void run(Picoseconds now) = 0;
};

inline constexpr std::size_t max_alarms_per_module = 4;

// Module  one piece of hardware, such as a station, which owns a few alarms.
// Alarm   runs its process at the earliest time that it was set to. Simultaneous alarms ring in any order.
// Update  runs its process once, at the present time, after every alarm that was set for it in the past.
template <typename K>
concept Kernel = std::constructible_from<typename K::Module, K&> &&
                 std::constructible_from<typename K::Alarm, typename K::Module&, Process&> &&
                 std::constructible_from<typename K::Update, typename K::Module&, Process&> &&
                 requires(K kernel, typename K::Alarm alarm, typename K::Update update, Picoseconds time) {
                   alarm.set(time);
                   update.request();
                   kernel.run();
                 };

}  // namespace peer
