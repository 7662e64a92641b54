// A host that is compiled as C++17, and sees nothing of ratsim but one small header.
#include <iostream>
#include <ratsim/adapter/host_translator.hpp>

int main() {
  ratsim::host::Options options;
  options.set = {"l2.entries=32"};
  ratsim::host::Translator translator(options, 1);

  ratsim::host::Access access;
  access.npa = 0x1000;
  if (!translator.submit(access, std::chrono::nanoseconds(5))) {
    return 1;  // only a bounded input queue refuses
  }
  while (const auto next = translator.next_event()) {
    for (const ratsim::host::Translated& done : translator.advance(*next)) {
      std::cout << ratsim::host::outcome_names.at(done.outcome) << " after " << done.latency.count()
                << " ps\n";
    }
  }
}
