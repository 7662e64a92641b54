// The case of arXiv 2604.02473, which `./dev demo` runs: a 1 MiB All-to-All on 16 GPUs.
#include <ratsim/experiment.hpp>

int main() {
  using namespace ratsim;
  fmt::print("{}", summary(run(alltoall({.gpus = 16, .size = 1_MiB}))));
}
