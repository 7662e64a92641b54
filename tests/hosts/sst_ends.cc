// The two ends of the SST test: a source that writes at given times, and a memory that answers at once.
#include <sst/core/sst_config.h>
// SST's configuration must come before its other headers.
#include <sst/core/component.h>
#include <sst/core/interfaces/stdMem.h>
#include <sst/core/link.h>

#include <cstdint>
#include <iostream>
#include <vector>

using Memory = SST::Interfaces::StandardMem;

class End : public SST::Component {
 public:
  SST_ELI_REGISTER_COMPONENT(End, "ends", "End", SST_ELI_ELEMENT_VERSION(1, 0, 0), "For tests",
                             COMPONENT_CATEGORY_MEMORY)
  SST_ELI_DOCUMENT_PARAMS({"times", "In picoseconds. With none, it is the memory", "[]"},
                          {"addresses", "One for each time", "[]"},
                          {"read_back", "Reads each address once it is written", "false"})
  SST_ELI_DOCUMENT_SUBCOMPONENT_SLOTS({"port", "Its one port", "SST::Interfaces::StandardMem"})

  End(SST::ComponentId_t id, SST::Params& params)
      : Component(id), read_back_(params.find<bool>("read_back", false)) {
    const SST::TimeConverter picosecond = registerTimeBase("1ps");
    port_ = loadUserSubComponent<Memory>("port", SST::ComponentInfo::SHARE_NONE, picosecond,
                                         new Memory::Handler<End, &End::receive>(this));
    timer_ = configureSelfLink("timer", picosecond, new SST::Event::Handler<End, &End::write_next>(this));
    params.find_array("times", times_);
    params.find_array("addresses", addresses_);
    if (times_.empty()) {
      port_->setMemoryMappedAddressRegion(0, std::uint64_t{1} << 57U);
    } else {
      registerAsPrimaryComponent();
      primaryComponentDoNotEndSim();
    }
  }

  void init(unsigned phase) override { port_->init(phase); }
  void setup() override {
    port_->setup();
    for (const std::uint64_t time : times_) {
      timer_->send(time, nullptr);
    }
  }

 private:
  /// The byte that is written is the write's number.
  void write_next(SST::Event* /*none*/) {
    const std::uint64_t address = addresses_[sent_++];
    port_->send(new Memory::Write(address, 1, {static_cast<std::uint8_t>(sent_)}));
  }

  void receive(Memory::Request* request) {
    if (times_.empty()) {
      port_->send(request->makeResponse());
    } else if (const auto* const read = dynamic_cast<Memory::ReadResp*>(request)) {
      report("read", read->pAddr, read->data.at(0));
    } else if (const auto address = static_cast<Memory::WriteResp*>(request)->pAddr; request->getFail()) {
      report("failed", address, 0);
    } else if (read_back_) {
      port_->send(new Memory::Read(address, 1));
    } else {
      report("written", address, getCurrentSimTime());
    }
    delete request;
  }

  void report(const char* what, std::uint64_t address, std::uint64_t value) {
    std::cout << what << ' ' << value << ' ' << getName() << ' ' << address << '\n';
    if (++answered_ == times_.size()) {
      primaryComponentOKToEndSim();
    }
  }

  Memory* port_;
  SST::Link* timer_;
  std::vector<std::uint64_t> times_;
  std::vector<std::uint64_t> addresses_;
  bool read_back_;
  std::size_t sent_ = 0;
  std::size_t answered_ = 0;
};
