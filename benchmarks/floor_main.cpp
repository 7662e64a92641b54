// The least that timing a request could cost: two port updates, a tag compare and a count, all in the cache.
#include <exception>
#include <iostream>
#include <vector>

#include "arguments.hpp"
#include "peer/report.hpp"
#include "ratsim/fabric/port.hpp"
#include "ratsim/table/detail/slot_index.hpp"

namespace {

peer::Result run_bare_loop(const pod_bench::Arguments& arguments) {
  using namespace ratsim;
  constexpr std::uint32_t entries = 32;
  constexpr Picoseconds hold = 2560_ps;
  detail::SlotIndex tags({.sets = 1, .ways = entries});
  for (std::uint32_t slot = 0; slot < entries; ++slot) {
    tags.assign(PageKey(PageNumber(slot)), 0, slot);
  }
  const Bytes share = Bytes(arguments.bytes) / arguments.gpus;
  Port far_port;
  Port local_port;
  Picoseconds sent;
  peer::Result result;
  for (GpuId destination = 0; destination < arguments.gpus; ++destination) {
    for (Bytes offset; offset < share; offset += 256_B) {
      for (GpuId source = 0; source < arguments.gpus; ++source, sent += hold) {
        const Picoseconds arrival = far_port.pass(sent, hold);
        const bool hit =
            tags.find(PageKey(PageNumber((share * source + offset) / 2_MiB)), 0) != detail::no_slot;
        local_port.pass(arrival + (hit ? 50_ns : 150_ns), hold);
        result.l1_hit += hit ? 1 : 0;
        ++result.requests;
      }
    }
  }
  result.time_ps = detail::ticks(local_port.free_at());
  return result;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::optional<pod_bench::Arguments> arguments = pod_bench::parse_arguments(argc, argv);
  if (!arguments) {
    return peer::usage_exit_code;
  }
  const peer::Timer timer;
  peer::print_result(run_bare_loop(*arguments), timer);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
