// ratsim's Link MMU between gem5's requestors and a memory. docs/hosts.md has the rules.
#pragma once

#include <cstdint>
#include <deque>
#include <list>
#include <memory>
#include <string>
#include <vector>

#include "base/statistics.hh"
#include "mem/qport.hh"
#include "params/RatsimLinkMMU.hh"
#include "sim/sim_object.hh"

// gem5's generated files include this header without ratsim's folder on their path.
namespace ratsim::host {
class Translator;
struct Access;
struct Translated;
}  // namespace ratsim::host

namespace gem5 {

class RatsimLinkMMU : public SimObject {
 public:
  PARAMS(RatsimLinkMMU);
  explicit RatsimLinkMMU(const Params& given);
  ~RatsimLinkMMU() override;

  Port& getPort(const std::string& port_name, PortID index) override;
  void init() override;
  DrainState drain() override;
  void resetStats() override;
  void preDumpStats() override;

 private:
  class FabricPort : public QueuedResponsePort {
   public:
    FabricPort(RatsimLinkMMU& mmu, PortID index);

    bool awaits_retry = false;

   private:
    bool recvTimingReq(PacketPtr packet) override { return mmu_.take(packet, *this); }
    Tick recvAtomic(PacketPtr packet) override { return mmu_.access_atomically(packet, *this); }
    void recvFunctional(PacketPtr packet) override { mmu_.access_functionally(packet, *this); }
    AddrRangeList getAddrRanges() const override { return mmu_.ranges(); }

    RatsimLinkMMU& mmu_;
    RespPacketQueue responses_;
  };

  class MemoryPort : public RequestPort {
   public:
    explicit MemoryPort(RatsimLinkMMU& mmu) : RequestPort(mmu.name() + ".mem_side_port"), mmu_(mmu) {}

    bool awaits_retry = false;

   private:
    bool recvTimingResp(PacketPtr packet) override;
    void recvReqRetry() override;
    void recvRangeChange() override;

    RatsimLinkMMU& mmu_;
  };

  /// What a response needs to find its way back.
  struct Origin : Packet::SenderState {
    Origin(FabricPort& from, Addr address) : port(from), npa(address) {}

    FabricPort& port;
    Addr npa;
  };

  struct Stats : statistics::Group {
    explicit Stats(statistics::Group* parent);

    statistics::Vector outcomes;
    statistics::Scalar faults;
    statistics::Scalar refusals;
    statistics::Scalar walks;
    statistics::Scalar table_reads;
    statistics::Scalar prefetches;
    statistics::Histogram latency;
  };

  /// A packet that is being translated.
  struct Held {
    PacketPtr packet;
    std::list<Held>::iterator place{};
  };

  bool take(PacketPtr packet, FabricPort& port);
  Tick access_atomically(PacketPtr packet, const FabricPort& port);
  void access_functionally(PacketPtr packet, const FabricPort& port);
  AddrRangeList ranges() const;

  void wake();
  void schedule_wake();
  void count(const ratsim::host::Translated& done);
  void finish(const ratsim::host::Translated& done);
  void add_counts();

  std::unique_ptr<ratsim::host::Translator> translator_;
  std::vector<std::unique_ptr<FabricPort>> fabric_;
  MemoryPort memory_;
  EventFunctionWrapper wake_;
  // Both are oldest first. Packets of the first still have their NPAs.
  std::list<Held> translating_;
  std::deque<PacketPtr> to_memory_;
  Stats stats_;
  // How much of the MMU's own counts the statistics have been told of.
  std::uint64_t told_walks_ = 0;
  std::uint64_t told_table_reads_ = 0;
  std::uint64_t told_prefetches_ = 0;
};

}  // namespace gem5
