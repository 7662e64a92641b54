// ASTRA-sim with ratsim as its network. docs/hosts.md says how to build and run it.
#include <CLI/CLI.hpp>
#include <deque>
#include <exception>
#include <iostream>
#include <optional>
#include <ratsim/adapter/astra_sim.hpp>
#include <ratsim/io/astra_yaml.hpp>
#include <ratsim/io/output_file.hpp>
#include <ratsim/io/result_json.hpp>
#include <ratsim/io/settings_sources.hpp>
#include <ratsim/io/summary.hpp>
#include <ratsim/sim/setting_notes.hpp>
#include <ratsim/sim/simulate.hpp>
#include <string>
#include <vector>

#include "systems.hh"

namespace {

using namespace ratsim;

struct Flags {
  SystemFlags systems;
  std::string network;
  SettingsSources settings;
  bool free_translation = false;
  std::string buffer_size = to_string(astra::BufferLayout().size);
  bool buffer_per_source = false;
  std::optional<std::string> json;
};

void add_astra_flags(CLI::App& app, Flags& flags) {
  SystemFlags& systems = flags.systems;
  app.option_defaults()->group("As in ASTRA-sim's analytical front end");
  app.add_option("--workload-configuration", systems.workload)->required();
  app.add_option("--system-configuration", systems.system)->required()->check(CLI::ExistingFile);
  app.add_option("--network-configuration", flags.network)->required();
  app.add_option("--remote-memory-configuration", systems.remote_memory)
      ->required()
      ->check(CLI::ExistingFile);
  app.add_option("--comm-group-configuration", systems.comm_groups)
      ->check(CLI::ExistingFile | CLI::IsMember({"empty"}));
  app.add_option("--logging-configuration", systems.logging);
  app.add_option("--logging-folder", systems.logging_folder);
  app.add_option("--num-queues-per-dim", systems.queues_per_dimension)->check(CLI::PositiveNumber);
  app.add_option("--compute-scale", "Has no effect, as in ASTRA-sim");
  app.add_option("--comm-scale", systems.comm_scale);
  app.add_option("--injection-scale", systems.injection_scale);
  app.add_flag("--rendezvous-protocol", systems.rendezvous);
}

void add_own_flags(CLI::App& app, Flags& flags) {
  app.option_defaults()->group("ratsim");
  app.add_option("--preset", flags.settings.preset, "Settings that the network file then changes");
  app.add_option("--config", flags.settings.file, "A settings file, which wins over the network file");
  app.add_option("--set", flags.settings.assignments, "KEY=VALUE, which wins over both");
  app.add_flag("--free-translation", flags.free_translation,
               "Let translation take no time, to see what it costs");
  app.add_option("--buffer-size", flags.buffer_size, "Of a GPU's circular receive buffer")
      ->capture_default_str();
  app.add_flag("--buffer-per-source", flags.buffer_per_source, "Give each sender a buffer of its own");
  app.add_option("--json", flags.json, "Write the Link MMUs' counts to this file");
}

void simulate(Flags flags) {
  std::ifstream network_file = open_input(flags.network);
  const astra::Network network = astra::read_network(network_file, flags.network);
  flags.settings.network = {flags.network, network};
  const Config config = apply_sources(flags.settings, {}, "--");
  validate(config);
  for (const std::string& note : notes_on(config)) {
    std::cerr << "ratsim: note: " << note << '\n';
  }
  if (flags.json) {
    // A bad path shows now. The file is not kept open, as ASTRA-sim exits on an error without cleaning up.
    static_cast<void>(OutputFile(*flags.json));
  }

  const Bytes buffer = blaming("--buffer-size", [&] { return parse_byte_count(flags.buffer_size); });
  astra::Backend<> backend(config, {.gpus = network.gpus(), .free_translation = flags.free_translation},
                           {buffer, flags.buffer_per_source});
  backend.keep_to(network);
  std::deque<astra::Rank<AstraSim::AstraNetworkAPI>> ranks;
  std::vector<AstraSim::AstraNetworkAPI*> networks;
  for (GpuId gpu = 0; gpu < network.gpus(); ++gpu) {
    networks.push_back(&ranks.emplace_back(backend, gpu));
  }
  std::vector<int> dimensions;
  for (const astra::Dimension& dimension : network.dimensions) {
    dimensions.push_back(static_cast<int>(dimension.npus));
  }
  if (const int unfinished = run_systems(flags.systems, dimensions, networks, [&] { backend.run(); })) {
    throw InputError(fmt::format("{} ranks never finished, and {} sends and receives found no partner",
                                 unfinished, backend.unmatched()));
  }

  const ReplayResult result = backend.translations();
  std::cout << summary(result.stats, config);
  if (flags.json) {
    OutputFile json(*flags.json);
    json.stream() << dump(to_json(result));
    json.commit();
  }
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App app("ASTRA-sim, with a ratsim pod as its network.", "astra-ratsim");
  Flags flags;
  add_astra_flags(app, flags);
  add_own_flags(app, flags);
  try {
    app.parse(argc, argv);
    simulate(flags);
    return 0;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  } catch (const std::exception& error) {
    std::cerr << "ratsim: " << error.what() << '\n';
    return dynamic_cast<const InputError*>(&error) != nullptr ? 2 : 1;
  }
}
