// The whole ratsim program, with a part of your own in it.
#include <ratsim/cli/program.hpp>

#include "parts/victim_tlb.hpp"

int main(int argc, char** argv) {
  return ratsim::cli::run_program(argc, argv, ratsim::mmu_model<parts::WithVictimTlb>());
}
