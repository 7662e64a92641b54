// The peer's command line, which is the same on either kernel.
#pragma once

#include <exception>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <variant>

#include "input.hpp"
#include "kernel.hpp"
#include "pod.hpp"
#include "replay.hpp"
#include "report.hpp"

namespace peer {

// Building the model is timed. Reading its input and destroying the model are not.
template <typename Model, typename Input>
void time_model(const Input& input) {
  const Timer timer;
  Model model(input);
  print_result(model.simulate(), timer);
}

// Returns the program's exit code.
template <Kernel K>
int run_program(int argc, const char* const* argv) try {
  if (argc != 2) {
    std::cerr << "usage: " << (argc > 0 ? argv[0] : "PROGRAM") << " FILE\n"
              << "  FILE  what bench_engine prints for a case, given the word `export`\n";
    return usage_exit_code;
  }
  std::ifstream file(argv[1]);
  if (!file) {
    throw std::runtime_error("cannot be opened");
  }
  const std::variant<StepTable, Trace> input = InputReader(file).read();
  if (const StepTable* const table = std::get_if<StepTable>(&input)) {
    time_model<Pod<K>>(*table);
  } else {
    time_model<Replay<K>>(std::get<Trace>(input));
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << argv[1] << ": " << error.what() << '\n';
  return 1;
}

}  // namespace peer
