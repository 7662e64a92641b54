// The size of a case, with which the command lines of the engine and the bare loop begin.
#pragma once

#include <charconv>
#include <cstdint>
#include <iostream>
#include <optional>
#include <string_view>
#include <system_error>

namespace pod_bench {

// Each GPU sends about this many bytes: in an All-to-All, bytes / gpus to each other GPU.
struct Arguments {
  static constexpr std::uint64_t max_gpus = 1024;
  static constexpr std::uint64_t max_bytes = std::uint64_t{1} << 36U;

  std::uint32_t gpus = 0;
  std::uint64_t bytes = 0;
};

inline std::optional<std::uint64_t> parse_count(std::string_view text, std::uint64_t limit) {
  std::uint64_t count = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc{} || stop != text.data() + text.size() || count == 0 || count > limit) {
    return std::nullopt;
  }
  return count;
}

// Explains the usage on stderr when it returns nothing.
inline std::optional<Arguments> parse_arguments(int argc, const char* const* argv) {
  if (argc == 3) {
    const std::optional<std::uint64_t> gpus = parse_count(argv[1], Arguments::max_gpus);
    const std::optional<std::uint64_t> bytes = parse_count(argv[2], Arguments::max_bytes);
    if (gpus && bytes && *gpus >= 2 && *bytes % *gpus == 0) {
      return Arguments{static_cast<std::uint32_t>(*gpus), *bytes};
    }
  }
  std::cerr << "usage: " << (argc > 0 ? argv[0] : "PROGRAM") << " GPUS BYTES\n"
            << "  GPUS   from 2 to " << Arguments::max_gpus << '\n'
            << "  BYTES  a positive multiple of GPUS, at most " << Arguments::max_bytes << '\n';
  return std::nullopt;
}

}  // namespace pod_bench
