#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "ratsim/core/detail/cloned.hpp"
#include "ratsim/mmu/mshr.hpp"
#include "ratsim/mmu/prefetcher.hpp"
#include "ratsim/mmu/stock_tlb.hpp"
#include "ratsim/mmu/tlb.hpp"

// The parts of a station behind virtual calls, so that the engine is compiled once for all policies.
namespace ratsim::detail {

struct AnyTlb {
  virtual ~AnyTlb() = default;
  /// Null for any other type. The hottest loops call the stock one directly, so that it can be inlined.
  [[nodiscard]] StockTlb<>* stock();
  virtual const Translation* lookup(const Access& access) = 0;
  virtual const Translation* peek(const Access& access) = 0;
  virtual std::optional<TlbEntry> fill(const Access& access, const Translation& translation) = 0;
  virtual void invalidate(const Scope& scope) = 0;
  [[nodiscard]] virtual TlbTraits traits() const = 0;
  virtual void report(Counters& counters) const = 0;

  bool is_stock = false;
};

template <TlbPart Part>
struct ErasedTlb final : AnyTlb {
  explicit ErasedTlb(Setup& from) : part(make_tlb<Part>(l1_spec(from.config()), from)) {
    is_stock = std::same_as<Part, StockTlb<>>;
  }
  [[gnu::flatten]] const Translation* lookup(const Access& access) override { return part.lookup(access); }
  const Translation* peek(const Access& access) override { return part.peek(access); }
  [[gnu::flatten]] std::optional<TlbEntry> fill(const Access& access,
                                                const Translation& translation) override {
    return part.fill(access, translation);
  }
  void invalidate(const Scope& scope) override { part.invalidate(scope); }
  [[nodiscard]] TlbTraits traits() const override { return traits_of(part); }
  void report(Counters& counters) const override { report_counters(part, counters); }
  Part part;
};

inline StockTlb<>* AnyTlb::stock() {
  return is_stock ? &static_cast<ErasedTlb<StockTlb<>>*>(this)->part : nullptr;
}

template <TlbPart Part>
[[nodiscard, gnu::noinline]] Cloned<AnyTlb> erase_l1(Setup& setup) {
  return Cloned<AnyTlb>(std::in_place_type<ErasedTlb<Part>>, setup);
}

/// The stock policy is kept in place, as it is asked about every miss.
class AnyMshrPolicy {
 public:
  template <MshrPolicy Part>
  AnyMshrPolicy(std::in_place_type_t<Part> /*type*/, const MshrSpec& spec, Setup& setup) : stock_(spec) {
    if constexpr (!std::same_as<Part, MshrLimits>) {
      own_ = Cloned<Interface>(std::in_place_type<Erased<Part>>, make_part<Part>(setup, spec));
    }
  }

  [[nodiscard]] bool open(const Access& access) { return own_ ? own_->open(access) : stock_.open(access); }
  [[nodiscard]] bool merge(const Access& access, std::uint32_t targets) {
    return own_ ? own_->merge(access, targets) : stock_.merge(access, targets);
  }
  void release(const Access& opener, std::uint32_t targets) {
    own_ ? own_->release(opener, targets) : stock_.release(opener, targets);
  }
  void report(Counters& counters) const { own_ ? own_->report(counters) : void(); }

 private:
  struct Interface {
    virtual ~Interface() = default;
    virtual bool open(const Access& access) = 0;
    virtual bool merge(const Access& access, std::uint32_t targets) = 0;
    virtual void release(const Access& opener, std::uint32_t targets) = 0;
    virtual void report(Counters& counters) const = 0;
  };
  template <MshrPolicy Part>
  struct Erased final : Interface {
    explicit Erased(Part made) : part(std::move(made)) {}
    bool open(const Access& access) override { return part.open(access); }
    bool merge(const Access& access, std::uint32_t targets) override { return part.merge(access, targets); }
    void release(const Access& opener, std::uint32_t targets) override { part.release(opener, targets); }
    void report(Counters& counters) const override { report_counters(part, counters); }
    Part part;
  };

  MshrLimits stock_;
  Cloned<Interface> own_;
};

struct AnyPrefetcher {
  virtual ~AnyPrefetcher() = default;
  virtual void on_first_touch(const FirstTouch& touch, PageSteps& steps) = 0;
  virtual void on_fill(const FillNotice& fill, bool own, Prefetches& wanted) = 0;
  virtual void on_prefetch_end(const PrefetchEnd& end) = 0;
  virtual void report(Counters& counters) const = 0;

  bool hears_other_fills = false;
  bool hears_ends = false;
};

template <PrefetchPolicy Part>
[[nodiscard]] Cloned<AnyPrefetcher> erase_prefetcher(Part prefetcher) {
  struct Erased final : AnyPrefetcher {
    explicit Erased(Part made) : part(std::move(made)) {
      hears_other_fills = HasOnOtherFillOfNoticeAndPrefetches<Part>;
      hears_ends = HasOnPrefetchEndOfEnd<Part>;
    }
    void on_first_touch(const FirstTouch& touch, PageSteps& steps) override {
      part.on_first_touch(touch, steps);
    }
    void on_fill(const FillNotice& fill, bool own, Prefetches& wanted) override {
      if constexpr (HasOnFillOfNoticeAndPrefetches<Part>) {
        own ? static_cast<void>(part.on_fill(fill, wanted)) : void();
      }
      if constexpr (HasOnOtherFillOfNoticeAndPrefetches<Part>) {
        own ? void() : static_cast<void>(part.on_other_fill(fill, wanted));
      }
    }
    void on_prefetch_end(const PrefetchEnd& end) override {
      if constexpr (HasOnPrefetchEndOfEnd<Part>) {
        part.on_prefetch_end(end);
      }
    }
    void report(Counters& counters) const override { report_counters(part, counters); }
    Part part;
  };
  return Cloned<AnyPrefetcher>(std::in_place_type<Erased>, std::move(prefetcher));
}

}  // namespace ratsim::detail
