#include "program.hpp"
#include "queue_kernel.hpp"

int main(int argc, char** argv) { return peer::run_program<peer::QueueKernel>(argc, argv); }
