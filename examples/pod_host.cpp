// A host that adds work as the pod runs: each GPU forwards a message as soon as it is delivered.
#include <ratsim/sim/pod.hpp>

int main() {
  using namespace ratsim;
  Config config;
  config.pod.gpus_per_node = 1;
  Pod<> pod(config, {.gpus = 3});

  pod.submit(1, {.source = 0, .destination = 1, .bytes = 256_B});
  while (const std::optional<Picoseconds> next = pod.next_event()) {
    for (const StepEvent& event : pod.advance(*next)) {
      if (event.id == 1 && event.milestone == Milestone::delivered) {
        pod.submit(2, {.source = 1, .destination = 2, .bytes = 256_B});
      }
    }
  }
  fmt::print("complete at {} ns\n", to_nanoseconds(pod.now()));
}
