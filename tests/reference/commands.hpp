// What a host can tell the reference MMU, between steps 4 and 5 of a cycle.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "integers.hpp"
#include "mmu_types.hpp"

namespace reference {

// `{}` is everything, `{tenant}` one tenant, and `{tenant, npa, bytes}` a range of one.
struct Scope {
  std::optional<Int> tenant{};
  Int npa = 0;
  std::optional<Int> bytes{};
};

struct Stream {
  Int tenant = 0;
  Int source = 0;
  std::vector<Int> pages{};  // NPA >> page_shift
};

namespace command {

struct Map {
  Range range{};
};
struct Unmap {
  Int tenant = 0;
  Int npa = 0;
  Int bytes = 0;
};
struct Remap {
  Range range{};
};
struct ShootDown {
  Scope scope{};
};
using Grant = reference::Grant;
struct Guide {
  Int station = 0;
  std::vector<Stream> streams{};
};

}  // namespace command

struct Command {
  Int cycle = 0;
  std::variant<command::Map, command::Unmap, command::Remap, command::ShootDown, command::Grant,
               command::Guide>
      action{};
};

}  // namespace reference
