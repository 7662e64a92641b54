#include <cstdlib>
#include <systemc>

#include "program.hpp"
#include "systemc_kernel.hpp"

int sc_main(int argc, char** argv) { return peer::run_program<peer::SystemcKernel>(argc, argv); }

// Replaces the library's main, which would print its banner.
int main(int argc, char** argv) {
  setenv("SYSTEMC_DISABLE_COPYRIGHT_MESSAGE", "1", 1);  // NOLINT(concurrency-mt-unsafe): there is one thread.
  return sc_core::sc_elab_and_sim(argc, argv);
}
