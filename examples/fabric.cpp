// The Clos alone, as a function from a message to its arrival.
#include <ratsim/fabric/clos.hpp>

int main() {
  using namespace ratsim;
  Clos clos(Config{}, 16);
  const Picoseconds arrival = clos.send({.source = 0, .destination = 5, .bytes = 1_MiB, .time = 0_ns});
  fmt::print("arrives at {} ns\n", to_nanoseconds(arrival));
}
