#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>

#include "ratsim/mmu/detail/bare_batches.hpp"
#include "ratsim/mmu/link_mmu.hpp"
#include "ratsim/sim/detail/translation/translator.hpp"

namespace ratsim::detail {

/// All that is compiled for a policy when it runs in a pod or a replay.
template <MmuPolicy Policy>
class MmuTranslator final : public Translator {
 public:
  explicit MmuTranslator(const Config& config)
      : mmu_(config),
        background_work_(needs_general_station<Policy>(config) || config.speculation.entries > 0) {}

  [[nodiscard]] LinkMMU<Policy>& mmu() { return mmu_; }
  [[nodiscard]] const LinkMMU<Policy>& mmu() const { return mmu_; }

  [[nodiscard]] std::unique_ptr<Translator> clone() const override {
    return std::make_unique<MmuTranslator>(*this);
  }

  void feed(std::span<const Request> requests, CompletedBatch& completed) override {
    mmu_.feed(requests, completed);
  }
  void advance(Cycles cycle, CompletedBatch& completed) override { mmu_.advance(cycle, completed); }
  [[nodiscard]] Cycles now() const override { return mmu_.now(); }
  [[nodiscard]] std::optional<Cycles> next_event() const override { return mmu_.next_event(); }
  [[nodiscard]] std::size_t queued(StationId station) const override { return mmu_.queued(station); }
  [[nodiscard]] const MmuStats& stats() const override { return mmu_.stats(); }

  void map_all() override { mmu_.map_all(); }
  void shoot_down(const Scope& scope) override { mmu_.shoot_down(scope); }
  void guide(StationId station, const std::vector<PageStream>& streams) override {
    mmu_.guide(station, streams);
  }
  [[nodiscard]] std::vector<PageStream> take_profile(StationId station) override {
    return mmu_.take_profile(station);
  }

  [[nodiscard]] bool has_background_work() const override { return background_work_; }
  [[nodiscard]] bool has_requests() const override { return BatchAccess::has_requests(mmu_); }
  void rest_at(Cycles cycle) override {
    BatchAccess::rewind(mmu_, cycle);
    CompletedBatch none;
    advance(cycle, none);
  }
  void trim() override { BatchAccess::trim(mmu_); }

  Cycles advance(BareBatches& batches, Cycles end, BareScratch& scratch, BareHost& host) override {
    return batches.advance(mmu_, end, scratch, host);
  }

  [[nodiscard]] std::optional<HitStream<ErasedLookUp>> begin_hits(StationId number) override {
    Station<Policy>& station = BatchAccess::station(mmu_, number);
    if (!station.plain() || !station.idle()) {
      return std::nullopt;
    }
    using L1 = std::remove_reference_t<decltype(station.plain_l1())>;
    const ErasedLookUp look_up{&station.plain_l1(),
                               [](void* l1, PageKey page) { return static_cast<L1*>(l1)->lookup(page); }};
    return station.begin_hits(look_up, mmu_.page_table().layout(), BatchAccess::stats(mmu_));
  }
  void end_hits(StationId station, const HitStream<ErasedLookUp>& hits) override {
    BatchAccess::station(mmu_, station).resume_from(hits.end());
  }

 private:
  LinkMMU<Policy> mmu_;
  bool background_work_;
};

template <MmuPolicy Policy>
[[nodiscard]] std::unique_ptr<Translator> make_translator(const Config& config) {
  return std::make_unique<MmuTranslator<Policy>>(config);
}

}  // namespace ratsim::detail
