#pragma once

#include <concepts>
#include <functional>

#include "ratsim/core/units.hpp"
#include "ratsim/mmu/request.hpp"

namespace ratsim {

/// Is called with each translated request and the GPU whose MMU translated it.
template <class T>
concept RequestObserver = std::invocable<T&, const Completion&, GpuId>;

/// Any observer behind one type, so that the engine is compiled once for all of them.
using AnyObserver = std::function<void(const Completion&, GpuId)>;

/// The absence of an observer, which costs nothing.
struct NoObserver {
  void operator()(const Completion& /*completion*/, GpuId /*destination*/) const {}
};

}  // namespace ratsim
