#pragma once

#include <algorithm>
#include <array>

#include <set>
#include <string>
#include <string_view>

#include "ratsim/core/address.hpp"

// What the traces of NVIDIA's machine code, SASS, have in common.
namespace ratsim::detail {

/// An instruction that can reach global memory.
struct SassAccess {
  std::string_view mnemonic;
  Op op;
  /// Its address may also lie in shared or local memory.
  bool generic = false;
};

/// Null for any other instruction.
[[nodiscard]] inline const SassAccess* global_access(std::string_view opcode) {
  static constexpr std::array<SassAccess, 9> all = {{{"LDG", Op::load},
                                                     {"LDGSTS", Op::load},
                                                     {"STG", Op::store},
                                                     {"ATOMG", Op::atomic},
                                                     {"RED", Op::atomic},
                                                     {"REDG", Op::atomic},
                                                     {"LD", Op::load, true},
                                                     {"ST", Op::store, true},
                                                     {"ATOM", Op::atomic, true}}};
  const auto* const found = std::ranges::find(all, opcode.substr(0, opcode.find('.')), &SassAccess::mnemonic);
  return found == all.end() ? nullptr : found;
}

/// NVBit reports LDGSTS twice: first its shared destination, and then its global source. Other warps may come
/// between.
class AsyncCopies {
 public:
  [[nodiscard]] bool is_shared_half(const SassAccess& access, std::string_view warp) {
    if (access.mnemonic != "LDGSTS") {
      return false;
    }
    const auto [place, is_first] = half_done_.emplace(warp);
    if (!is_first) {
      half_done_.erase(place);
    }
    return is_first;
  }

 private:
  std::set<std::string> half_done_;
};

}  // namespace ratsim::detail
