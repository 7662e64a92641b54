#pragma once

// The ratsim program: its start and its exit status.
#include <CLI/CLI.hpp>
#include <csignal>
#include <exception>
#include <iostream>
#include <new>
#include <string>

#include "ratsim/cli/arguments.hpp"
#include "ratsim/cli/program.hpp"
#include "ratsim/cli/subcommands.hpp"
#include "ratsim/core/error.hpp"
#include "ratsim/version.hpp"

namespace ratsim::cli {

inline constexpr int failure = 1;
inline constexpr int bad_input = 2;

inline int dispatch(int argc, char** argv, const MmuModel& mmu) {
  CLI::App app("Simulates reverse address translation in a UALink or NVLink pod.", "ratsim");
  app.set_version_flag("--version", "ratsim " + std::string(version));
  app.require_subcommand(0, 1);
  Arguments arguments;
  arguments.mmu = mmu;
  add_commands(app, arguments);
  app.footer(R"(Examples:
  ratsim run alltoall --gpus 16 --size 1MiB
  ratsim replay arrivals.csv --set l1.entries=8
  ratsim sweep --vary size=1MiB..16MiB --report sweep.html
  ratsim study paper
  ratsim run --help

Exit status: 0 on success, 2 for bad input or usage, 1 for anything else.)");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : bad_input;
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return bad_input;
  }
  return 0;
}

inline int complain(const char* message, int status) {
  std::cerr << "ratsim: " << message << '\n';
  return status;
}

RATSIM_INLINE int run_program(int argc, char** argv, const MmuModel& mmu) {
  try {
    std::ios::sync_with_stdio(false);
    // A limit on file size is then an error like a full disk, after which we clean up.
    std::signal(SIGXFSZ, SIG_IGN);
    return dispatch(argc, argv, mmu);
  } catch (const InputError& error) {
    return complain(error.what(), bad_input);
  } catch (const std::bad_alloc&) {
    return complain("out of memory", failure);
  } catch (const std::exception& error) {
    return complain(error.what(), failure);
  }
}

}  // namespace ratsim::cli
