// Runs whatever `ratsim run` can: a generator by its name, or a file of any format.
#include <ratsim/experiment.hpp>
#include <ratsim/io/open_workload.hpp>

int main(int argc, char** argv) {
  using namespace ratsim;
  const Imported opened = open_workload({.name = argc > 1 ? argv[1] : "moe"});
  fmt::print("{}", summary(run(opened.workload)));
}
