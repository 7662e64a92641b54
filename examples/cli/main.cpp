#include <ratsim/cli/program.hpp>

int main(int argc, char** argv) { return ratsim::cli::run_program(argc, argv); }
