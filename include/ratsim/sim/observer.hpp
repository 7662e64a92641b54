#pragma once

#include <concepts>
#include <functional>
#include <span>

#include "ratsim/core/units.hpp"
#include "ratsim/mmu/request.hpp"

namespace ratsim {

/// Is called with each translated request and the GPU whose MMU translated it.
template <class T>
concept RequestObserver = std::invocable<T&, const Completion&, GpuId>;

using AnyObserver = std::function<void(const Completion&, GpuId)>;

/// The absence of an observer, which costs nothing.
struct NoObserver {
  void operator()(const Completion& /*completion*/, GpuId /*destination*/) const {}
};

struct RequestRecord {
  Completion completion;
  GpuId destination = 0;
};

/// An observer behind one call for each batch, so that the engine is compiled once for all of them. If it is
/// empty, the engine makes no records.
using BatchObserver = std::function<void(std::span<const RequestRecord>)>;

/// The result refers to `observer`.
template <RequestObserver Observer>
[[nodiscard]] BatchObserver observe_each(Observer& observer) {
  if constexpr (std::same_as<Observer, NoObserver>) {
    return {};
  } else {
    return [&observer](std::span<const RequestRecord> records) {
      for (const RequestRecord& record : records) {
        observer(record.completion, record.destination);
      }
    };
  }
}

}  // namespace ratsim
