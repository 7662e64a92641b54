#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/core/detail/numbers.hpp"
#include "ratsim/io/detail/table/line_reader.hpp"
#include "ratsim/io/detail/trace/instruction_rows.hpp"
#include "ratsim/io/detail/trace/sass.hpp"

namespace ratsim::detail {

/// The output of NVBit's `mem_trace`, which the traced program's own output is mixed into.
class NvbitRows final : public InstructionRows {
 public:
  explicit NvbitRows(const ImportedFile& file) : lines_(*file.stream, file.name) {}

  [[nodiscard]] std::uint64_t place() const override { return lines_.line_number(); }
  [[nodiscard]] std::string name_of(std::uint64_t line) const override {
    return fmt::format("{}:{}", lines_.name(), line);
  }

  [[nodiscard]] static bool recognises(const TraceStart& start) {
    const auto has = [&](std::string_view words) { return start.text.find(words) != std::string::npos; };
    return has("NVBit (NVidia Binary Instrumentation Tool") || has("MEMTRACE: CTX ") ||
           (has("CTA ") && has(warp_mark) && has(" - 0x"));
  }

 private:
  static constexpr std::string_view warp_mark = " - warp ";
  static constexpr std::string_view launch_mark = " - grid_launch_id ";
  static constexpr std::size_t address_width = 18;

  [[nodiscard]] bool read_instruction() override {
    const std::optional<std::string_view> line = lines_.next();
    if (!line) {
      if (!found_any_) {
        throw InputError(lines_.name() + ": has no line of addresses from NVBit's mem_trace");
      }
      return false;
    }
    const std::size_t warp = line->find(warp_mark);
    const std::size_t block = line->rfind("CTA ", warp);
    if (warp != std::string_view::npos && block != std::string_view::npos) {
      found_any_ = true;
      read_access(line->substr(std::min(block, line->find("MEMTRACE: "))));
    } else if (line->find(launch_mark) != std::string_view::npos) {
      refuse("the line is cut off");
    }
    return true;
  }

  /// `... - warp 4 - LDG.E - 0x00007ff412a00860 ...`
  void read_access(std::string_view line) {
    const std::size_t start = line.find(warp_mark) + warp_mark.size();
    const std::vector<std::string_view> words = split(line.substr(start), " \t");
    constexpr std::size_t before_addresses = 4;
    if (words.size() != before_addresses + lanes || words[1] != "-" || words[3] != "-") {
      refuse("expected the warp, the opcode and 32 addresses, as mem_trace prints them");
    }
    const SassAccess* const access = global_access(words[2]);
    const bool counts =
        access != nullptr && !copies_.is_shared_half(*access, line.substr(0, start + words[0].size()));
    for (const std::string_view word : std::span(words).subspan(before_addresses)) {
      if (word.size() != address_width || !has_hex_prefix(word)) {
        refuse(fmt::format("{} is not an address of 16 hex digits", quote(word)));
      }
      // A lane that is not active shows as zero.
      if (const Npa npa(number(word)); counts && npa != Npa()) {
        add_lane(npa, access->op);
      }
    }
  }

  [[nodiscard]] std::uint64_t number(std::string_view word) const {
    try {
      return parse_whole(word);
    } catch (const InputError& error) {
      refuse(error.what());
    }
  }

  LineReader lines_;
  AsyncCopies copies_;
  bool found_any_ = false;
};

inline constexpr TraceImporter nvbit_importer{"nvbit", NvbitRows::recognises, open_rows<NvbitRows>};

}  // namespace ratsim::detail
