#include "link_mmu.hh"

#include <exception>
#include <ratsim/adapter/host_translator.hpp>
#include <utility>

#include "base/cast.hh"
#include "base/intmath.hh"
#include "base/logging.hh"
#include "sim/core.hh"

namespace gem5 {
namespace {

namespace host = ratsim::host;

host::Time time_of(Tick tick) { return host::Time(divCeil(tick, sim_clock::as_int::ps)); }
Tick tick_of(host::Time time) { return time.count() * sim_clock::as_int::ps; }

host::Access access_of(PacketPtr packet, const Port& port) {
  host::Access access;
  access.npa = packet->getAddr();
  access.bytes = packet->getSize();
  access.operation = packet->isWrite() ? host::Operation::store : host::Operation::load;
  if (packet->isRead() && packet->isWrite()) {
    access.operation = host::Operation::atomic;
  }
  access.port = port.getId();
  return access;
}

void answer_fault(PacketPtr packet) {
  if (packet->needsResponse()) {
    packet->makeResponse();
    packet->setBadAddress();
  }
}

/// gem5 would show an exception as a crash.
template <class Action>
auto or_fatal(const SimObject& object, Action action) {
  try {
    return action();
  } catch (const std::exception& error) {
    fatal("%s: %s", object.name(), error.what());
  }
}

}  // namespace

RatsimLinkMMU::RatsimLinkMMU(const Params& given)
    : SimObject(given), memory_(*this), wake_([this] { wake(); }, name() + ".wake"), stats_(this) {
  const unsigned ports = given.port_fabric_ports_connection_count;
  const host::Options options{given.preset,   given.config,      given.set,
                              given.stations, given.input_queue, given.gpu};
  translator_ = or_fatal(*this, [&] { return std::make_unique<host::Translator>(options, ports); });
  for (const std::string& note : translator_->notes()) {
    warn("%s: %s", name(), note);
  }
  for (unsigned index = 0; index < ports; ++index) {
    fabric_.push_back(std::make_unique<FabricPort>(*this, index));
  }
}

RatsimLinkMMU::~RatsimLinkMMU() = default;

RatsimLinkMMU::FabricPort::FabricPort(RatsimLinkMMU& mmu, PortID index)
    : QueuedResponsePort(csprintf("%s.fabric_ports[%d]", mmu.name(), index), responses_, index),
      mmu_(mmu),
      responses_(mmu, *this) {
  // A fill can release thousands of requests at once.
  responses_.disableSanityCheck();
}

Port& RatsimLinkMMU::getPort(const std::string& port_name, PortID index) {
  if (port_name == "fabric_ports") {
    return *fabric_.at(index);
  }
  return port_name == "mem_side_port" ? memory_ : SimObject::getPort(port_name, index);
}

void RatsimLinkMMU::init() {
  fatal_if(!memory_.isConnected(), "%s: mem_side_port is not connected", name());
  fatal_if(sim_clock::as_int::ps == 0, "%s: needs ticks of 1 ps or less", name());
  if (!params().ranges.empty()) {
    for (const auto& port : fabric_) {
      port->sendRangeChange();
    }
  }
}

AddrRangeList RatsimLinkMMU::ranges() const {
  const std::vector<AddrRange>& given = params().ranges;
  return given.empty() ? memory_.getAddrRanges() : AddrRangeList(given.begin(), given.end());
}

void RatsimLinkMMU::MemoryPort::recvRangeChange() {
  if (mmu_.params().ranges.empty()) {
    for (const auto& port : mmu_.fabric_) {
      port->sendRangeChange();
    }
  }
}

bool RatsimLinkMMU::take(PacketPtr packet, FabricPort& port) {
  fatal_if(packet->cacheResponding(), "%s: belongs below the point of coherence", name());
  Held& held = translating_.emplace_back(Held{packet});
  held.place = std::prev(translating_.end());
  host::Access access = access_of(packet, port);
  access.tag = &held;
  const host::Time delay = time_of(packet->headerDelay + packet->payloadDelay);
  // Refusing while the memory does passes its back-pressure on.
  const bool taken = !memory_.awaits_retry &&
                     or_fatal(*this, [&] { return translator_->submit(access, time_of(curTick()), delay); });
  if (taken) {
    packet->headerDelay = packet->payloadDelay = 0;
    packet->pushSenderState(new Origin(port, packet->getAddr()));
  } else {
    translating_.pop_back();
    port.awaits_retry = true;
    ++stats_.refusals;
  }
  schedule_wake();
  return taken;
}

void RatsimLinkMMU::wake() {
  for (const host::Translated& done : translator_->advance(time_of(curTick()))) {
    finish(done);
  }
  while (!to_memory_.empty() && !memory_.awaits_retry) {
    PacketPtr packet = to_memory_.front();
    to_memory_.pop_front();
    memory_.awaits_retry = !memory_.sendTimingReq(packet);
    if (memory_.awaits_retry) {
      to_memory_.push_front(packet);
    }
  }
  for (const auto& port : fabric_) {
    if (!memory_.awaits_retry && std::exchange(port->awaits_retry, false)) {
      port->sendRetryReq();
    }
  }
  schedule_wake();
  if (drainState() == DrainState::Draining && drain() == DrainState::Drained) {
    signalDrainDone();
  }
}

void RatsimLinkMMU::schedule_wake() {
  if (const auto next = translator_->next_event();
      next && (!wake_.scheduled() || tick_of(*next) < wake_.when())) {
    reschedule(wake_, tick_of(*next), true);
  }
}

void RatsimLinkMMU::finish(const host::Translated& done) {
  const Held held = *static_cast<Held*>(done.access.tag);
  translating_.erase(held.place);
  count(done);
  PacketPtr packet = held.packet;
  if (!packet->needsResponse()) {
    delete packet->popSenderState();
  }
  if (done.spa) {
    packet->setAddr(*done.spa);
    to_memory_.push_back(packet);
  } else if (packet->needsResponse()) {
    delete packet->popSenderState();
    answer_fault(packet);
    fabric_[done.access.port]->schedTimingResp(packet, curTick());
  } else {
    fatal("%s: %s faults, and takes no response that could say so", name(), packet->print());
  }
}

bool RatsimLinkMMU::MemoryPort::recvTimingResp(PacketPtr packet) {
  const std::unique_ptr<Origin> origin(safe_cast<Origin*>(packet->popSenderState()));
  packet->setAddr(origin->npa);
  const Tick delay = std::exchange(packet->headerDelay, 0) + std::exchange(packet->payloadDelay, 0);
  origin->port.schedTimingResp(packet, curTick() + delay);
  return true;
}

void RatsimLinkMMU::MemoryPort::recvReqRetry() {
  awaits_retry = false;
  mmu_.wake();
}

Tick RatsimLinkMMU::access_atomically(PacketPtr packet, const FabricPort& port) {
  const host::Translated done = or_fatal(
      *this, [&] { return translator_->translate_alone(access_of(packet, port), time_of(curTick())); });
  count(done);
  if (!done.spa) {
    fatal_if(!packet->needsResponse(), "%s: %s faults, and takes no response that could say so", name(),
             packet->print());
    answer_fault(packet);
    return tick_of(done.latency);
  }
  packet->setAddr(*done.spa);
  const Tick latency = memory_.sendAtomic(packet);
  packet->setAddr(done.access.npa);
  return tick_of(done.latency) + latency;
}

void RatsimLinkMMU::access_functionally(PacketPtr packet, const FabricPort& port) {
  const host::Access access = access_of(packet, port);
  const auto spa = translator_->peek(access);
  if (!spa) {
    answer_fault(packet);
    return;
  }
  packet->setAddr(*spa);
  memory_.sendFunctional(packet);
  // The writes that are on their way are newer than the memory. A read takes their bytes, the newest last,
  // and a write changes them.
  const auto meet = [packet](PacketPtr pending) {
    if (pending->isWrite() && !pending->isRead() && !packet->isError()) {
      packet->trySatisfyFunctional(pending);
    }
  };
  for (PacketPtr waiting : to_memory_) {
    meet(waiting);
  }
  packet->setAddr(access.npa);
  for (const Held& held : translating_) {
    meet(held.packet);
  }
  if (packet->isWrite()) {
    for (const auto& each : fabric_) {
      each->trySatisfyFunctional(packet);
    }
  }
}

DrainState RatsimLinkMMU::drain() {
  return translating_.empty() && to_memory_.empty() ? DrainState::Drained : DrainState::Draining;
}

RatsimLinkMMU::Stats::Stats(statistics::Group* parent)
    : statistics::Group(parent),
      ADD_STAT(outcomes, statistics::units::Count::get(), "Requests, by where they found their translation"),
      ADD_STAT(faults, statistics::units::Count::get(), "Requests that got no SPA"),
      ADD_STAT(refusals, statistics::units::Count::get(),
               "Times that a request was told to wait for a retry"),
      ADD_STAT(walks, statistics::units::Count::get(), "Page walks"),
      ADD_STAT(table_reads, statistics::units::Count::get(), "Reads of the page table"),
      ADD_STAT(prefetches, statistics::units::Count::get(), "Prefetches that were issued"),
      ADD_STAT(latency, statistics::units::Tick::get(),
               "From a request's arrival to the end of its translation") {
  outcomes.init(host::outcome_names.size()).flags(statistics::total);
  for (std::size_t at = 0; at < host::outcome_names.size(); ++at) {
    outcomes.subname(at, std::string(host::outcome_names[at]));
  }
  latency.init(16);
}

void RatsimLinkMMU::count(const host::Translated& done) {
  ++stats_.outcomes[done.outcome];
  stats_.faults += done.spa ? 0 : 1;
  stats_.latency.sample(tick_of(done.latency));
}

void RatsimLinkMMU::add_counts() {
  const host::Counts counts = translator_->counts();
  stats_.walks += counts.walks - std::exchange(told_walks_, counts.walks);
  stats_.table_reads += counts.table_reads - std::exchange(told_table_reads_, counts.table_reads);
  stats_.prefetches += counts.prefetches - std::exchange(told_prefetches_, counts.prefetches);
}

void RatsimLinkMMU::resetStats() {
  add_counts();
  SimObject::resetStats();
}

void RatsimLinkMMU::preDumpStats() {
  add_counts();
  SimObject::preDumpStats();
}

}  // namespace gem5
