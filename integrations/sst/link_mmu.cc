// ratsim's Link MMU between SST's requestors and a memory. docs/hosts.md has the rules.
#include <sst/core/sst_config.h>
// SST's configuration must come before its other headers.
#include <sst/core/component.h>
#include <sst/core/interfaces/stdMem.h>
#include <sst/core/link.h>

#include <cstdint>
#include <exception>
#include <memory>
#include <ratsim/adapter/host_translator.hpp>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

namespace ratsim::sst {

using Memory = SST::Interfaces::StandardMem;

class LinkMMU final : public SST::Component {
 public:
  SST_ELI_REGISTER_COMPONENT(LinkMMU, "ratsim", "LinkMMU", SST_ELI_ELEMENT_VERSION(0, 2, 0),
                             "Translates the NPAs of remote reads and writes", COMPONENT_CATEGORY_MEMORY)

  SST_ELI_DOCUMENT_PARAMS({"preset", "(string) One of ratsim's presets", ""},
                          {"config", "(string) A ratsim settings file, which wins over the preset", ""},
                          {"set", "(list) Settings as key=value, which win over the file", "[]"},
                          {"stations", "(list) The station of each slot; by default fabric.routing chooses",
                           "[]"},
                          {"gpu", "(uint) The GPU that it belongs to, which fabric.routing may ask", "0"},
                          {"npa_start", "(uint) The first NPA that it answers", "0"},
                          {"npa_bytes", "(uint) How many it answers", "2^57"})

  SST_ELI_DOCUMENT_SUBCOMPONENT_SLOTS({"fabric", "Take NPAs. A slot's index is its source GPU",
                                       "SST::Interfaces::StandardMem"},
                                      {"memory", "Sends SPAs", "SST::Interfaces::StandardMem"})

  SST_ELI_DOCUMENT_STATISTICS({"l1_hit", "Requests that hit in an L1", "requests", 1},
                              {"l1_merge", "Requests that joined a miss of an L1", "requests", 1},
                              {"l2_hit", "Requests that hit in the L2", "requests", 1},
                              {"l2_merge", "Requests that joined a miss of the L2", "requests", 1},
                              {"l3_hit", "Requests that hit in the L3", "requests", 1},
                              {"walk", "Requests that began a walk", "requests", 1},
                              {"faults", "Requests that got no SPA", "requests", 1},
                              {"latency", "From a request's arrival to the end of its translation", "ps", 1},
                              {"table_reads", "Reads of the page table, added at the end", "reads", 1},
                              {"prefetches", "Prefetches that were issued, added at the end", "prefetches",
                               1})

  LinkMMU(SST::ComponentId_t id, SST::Params& params) : Component(id) {
    const SST::TimeConverter picosecond = registerTimeBase("1ps");
    SST::SubComponentSlotInfo* const slots = getSubComponentSlotInfo("fabric");
    memory_ = loadUserSubComponent<Memory>("memory", SST::ComponentInfo::SHARE_NONE, picosecond,
                                           new Memory::Handler<LinkMMU, &LinkMMU::answer>(this));
    if (slots == nullptr || !slots->isAllPopulated() || memory_ == nullptr) {
      stop("fill the slot memory, and the slots fabric from 0 with no gap");
    }
    for (int slot = 0; slot <= slots->getMaxPopulatedSlotNumber(); ++slot) {
      fabric_.push_back(
          slots->create<Memory>(slot, SST::ComponentInfo::SHARE_NONE, picosecond,
                                new Memory::Handler<LinkMMU, &LinkMMU::take, std::uint32_t>(this, slot)));
      fabric_.back()->setMemoryMappedAddressRegion(
          params.find<std::uint64_t>("npa_start", 0),
          params.find<std::uint64_t>("npa_bytes", std::uint64_t{1} << 57U));
    }
    timer_ = configureSelfLink("timer", picosecond, new SST::Event::Handler<LinkMMU, &LinkMMU::wake>(this));
    make_translator(params);

    for (const std::string_view name : host::outcome_names) {
      outcomes_.push_back(registerStatistic<std::uint64_t>(std::string(name)));
    }
    faults_ = registerStatistic<std::uint64_t>("faults");
    latency_ = registerStatistic<std::uint64_t>("latency");
    table_reads_ = registerStatistic<std::uint64_t>("table_reads");
    prefetches_ = registerStatistic<std::uint64_t>("prefetches");
  }

  void init(unsigned phase) override {
    for_each_interface([&](Memory& each) { each.init(phase); });
  }
  void setup() override {
    for_each_interface([](Memory& each) { each.setup(); });
  }
  void complete(unsigned phase) override {
    for_each_interface([&](Memory& each) { each.complete(phase); });
  }
  void finish() override {
    for_each_interface([](Memory& each) { each.finish(); });
    const host::Counts counts = translator_->counts();
    table_reads_->addData(counts.table_reads);
    prefetches_->addData(counts.prefetches);
  }

 private:
  /// A request whose answer is still to come from the memory.
  struct Origin {
    std::unique_ptr<Memory::Request> request;
    std::uint32_t slot;
  };

  [[noreturn]] void stop(const std::string& cause) const {
    getSimulationOutput().fatal(CALL_INFO, 1, "%s: %s\n", getName().c_str(), cause.c_str());
  }

  [[nodiscard]] host::Time now() const { return host::Time(getCurrentSimTime()); }

  template <class Action>
  void for_each_interface(Action action) {
    action(*memory_);
    for (Memory* const each : fabric_) {
      action(*each);
    }
  }

  void make_translator(SST::Params& params) {
    host::Options options;
    options.preset = params.find<std::string>("preset", "");
    options.config = params.find<std::string>("config", "");
    params.find_array("set", options.set);
    params.find_array("stations", options.stations);
    options.gpu = params.find<std::uint32_t>("gpu", 0);
    try {
      translator_ = std::make_unique<host::Translator>(options, fabric_.size());
    } catch (const std::exception& error) {
      stop(error.what());
    }
    for (const std::string& note : translator_->notes()) {
      getSimulationOutput().output("%s: note: %s\n", getName().c_str(), note.c_str());
    }
  }

  void take(Memory::Request* request, std::uint32_t slot) {
    host::Access access;
    if (const auto* const read = dynamic_cast<Memory::Read*>(request)) {
      access = {request, read->pAddr, read->size, host::Operation::load, slot};
    } else if (const auto* const write = dynamic_cast<Memory::Write*>(request)) {
      access = {request, write->pAddr, write->size, host::Operation::store, slot};
    } else {
      stop("takes reads and writes, and got " + request->getString());
    }
    try {
      // SST's interface cannot refuse a request, so the queues have no limit.
      static_cast<void>(translator_->submit(access, now()));
    } catch (const std::exception& error) {
      stop(error.what());
    }
    set_timer();
  }

  void wake(SST::Event* /*none*/) {
    timers_.erase(now());
    for (const host::Translated& done : translator_->advance(now())) {
      outcomes_[done.outcome]->addData(1);
      latency_->addData(done.latency.count());
      Origin origin{std::unique_ptr<Memory::Request>(static_cast<Memory::Request*>(done.access.tag)),
                    done.access.port};
      if (done.spa) {
        send_on(std::move(origin), *done.spa);
      } else {
        answer_fault(origin);
      }
    }
    set_timer();
  }

  /// An event cannot be taken back, so several may be on their way.
  void set_timer() {
    if (const auto next = translator_->next_event(); next && (timers_.empty() || *next < *timers_.begin())) {
      timers_.insert(*next);
      timer_->send((*next - now()).count(), nullptr);
    }
  }

  void send_on(Origin origin, Memory::Addr spa) {
    Memory::Request* onward = nullptr;
    if (auto* const write = dynamic_cast<Memory::Write*>(origin.request.get())) {
      onward = new Memory::Write(spa, write->size, write->data, write->posted, write->getAllFlags(),
                                 write->vAddr, write->iPtr, write->tid);
    } else {
      auto& read = static_cast<Memory::Read&>(*origin.request);
      onward = new Memory::Read(spa, read.size, read.getAllFlags(), read.vAddr, read.iPtr, read.tid);
    }
    if (onward->needsResponse()) {
      origins_.emplace(onward->getID(), std::move(origin));
    }
    memory_->send(onward);
  }

  void answer_fault(const Origin& origin) {
    faults_->addData(1);
    if (!origin.request->needsResponse()) {
      stop("a posted write faults, and takes no response that could say so: " + origin.request->getString());
    }
    Memory::Request* const response = origin.request->makeResponse();
    response->setFail();
    fabric_[origin.slot]->send(response);
  }

  void answer(Memory::Request* from_memory) {
    const std::unique_ptr<Memory::Request> given(from_memory);
    const auto origin = origins_.extract(given->getID());
    // A cache tells of each line that it loses, which is no answer.
    if (origin.empty()) {
      return;
    }
    Memory::Request* const response = origin.mapped().request->makeResponse();
    if (auto* const read = dynamic_cast<Memory::ReadResp*>(response)) {
      read->data = std::move(static_cast<Memory::ReadResp&>(*given).data);
    }
    if (given->getFail()) {
      response->setFail();
    }
    fabric_[origin.mapped().slot]->send(response);
  }

  std::unique_ptr<host::Translator> translator_;
  std::vector<Memory*> fabric_;
  Memory* memory_ = nullptr;
  SST::Link* timer_ = nullptr;
  std::set<host::Time> timers_;
  std::unordered_map<Memory::Request::id_t, Origin> origins_;
  std::vector<SST::Statistics::Statistic<std::uint64_t>*> outcomes_;
  SST::Statistics::Statistic<std::uint64_t>* faults_ = nullptr;
  SST::Statistics::Statistic<std::uint64_t>* latency_ = nullptr;
  SST::Statistics::Statistic<std::uint64_t>* table_reads_ = nullptr;
  SST::Statistics::Statistic<std::uint64_t>* prefetches_ = nullptr;
};

}  // namespace ratsim::sst
