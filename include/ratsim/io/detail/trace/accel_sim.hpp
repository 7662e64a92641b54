#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/core/detail/strings.hpp"
#include "ratsim/io/detail/table/line_reader.hpp"
#include "ratsim/io/detail/trace/instruction_rows.hpp"
#include "ratsim/io/detail/trace/sass.hpp"

namespace ratsim::detail {

/// Accel-Sim's trace of one kernel or of several in a row, either raw (`.trace`) or grouped by block
/// (`.traceg`).
class AccelSimRows final : public InstructionRows {
 public:
  explicit AccelSimRows(const ImportedFile& file) : lines_(*file.stream, file.name) {}

  [[nodiscard]] std::uint64_t place() const override { return lines_.line_number(); }
  [[nodiscard]] std::string name_of(std::uint64_t line) const override {
    return fmt::format("{}:{}", lines_.name(), line);
  }

  [[nodiscard]] static bool recognises(const TraceStart& start) {
    return trim(start.text).starts_with(first_line);
  }

 private:
  using Words = std::span<const std::string_view>;
  static constexpr std::string_view first_line = "-kernel name";
  /// Assumed: the header gives only where each window begins.
  static constexpr Bytes window_size = 16_MiB;

  struct Kernel {
    std::vector<Npa> windows{};
    /// Of the tracer, less any fraction.
    std::uint32_t version = 0;
    bool has_line_numbers = false;
    bool grouped = false;
    bool in_block = false;
    AsyncCopies copies{};
  };

  [[nodiscard]] bool read_instruction() override {
    const std::optional<std::string_view> whole = lines_.next();
    const std::string_view line = trim(whole.value_or(""));
    if ((!whole || line.starts_with(first_line)) && kernel_ && kernel_->in_block) {
      refuse("the kernel is cut off within a thread block");
    }
    if (line.starts_with(first_line)) {
      kernel_ = Kernel();
    } else if (!kernel_ && (!whole || !line.empty())) {
      refuse("expected '-kernel name', with which an Accel-Sim trace begins");
    } else if (line.starts_with("-shmem base_addr") || line.starts_with("-local mem base_addr")) {
      if (const Npa base = address(trim(line.substr(line.find('=') + 1))); base != Npa()) {
        kernel_->windows.push_back(base);
      }
    } else if (line.starts_with("-accelsim tracer version")) {
      const std::string_view version = trim(line.substr(line.find('=') + 1));
      kernel_->version = number<std::uint32_t>(version.substr(0, version.find('.')));
    } else if (line.starts_with("-enable lineinfo")) {
      kernel_->has_line_numbers = line.ends_with('1');
    } else if (line == "#BEGIN_TB" || line == "#END_TB") {
      kernel_->grouped = true;
      kernel_->in_block = line == "#BEGIN_TB";
    } else if (!line.empty() && !line.starts_with('-') && !line.starts_with('#') &&
               line.find('=') == std::string_view::npos) {
      read_access(split(line, " \t"));
    }
    return whole.has_value();
  }

  [[nodiscard]] static bool is_register(std::string_view word) {
    word.remove_prefix(word.starts_with('U') ? 1 : 0);
    return word.size() > 1 && (word[0] == 'R' || word[0] == 'P') &&
           std::ranges::all_of(word.substr(1), is_digit);
  }

  /// `[block warp ...] [line] PC mask count registers OPCODE count registers width [mode addresses] ...`.
  /// What comes first and last depends on options that the header does not name, so the line is read outwards
  /// from its opcode.
  void read_access(Words words) {
    const auto opcode = std::ranges::find_if(
        words, [](std::string_view word) { return word[0] >= 'A' && word[0] <= 'Z' && !is_register(word); });
    const Words before(words.begin(), std::find_if(words.begin(), opcode, is_register));
    if (opcode == words.end() || before.size() < 3) {
      refuse("expected an instruction, with its PC, mask and opcode");
    }
    const SassAccess* const access = global_access(*opcode);
    if (access == nullptr) {
      if ((opcode->starts_with("UTMA") || opcode->starts_with("UBLK")) && notes.empty()) {
        notes.push_back(name_of(place()) + ": bulk copies by the TMA are left out");
      }
      return;
    }
    const Words warp =
        before.first(before.size() - std::min<std::size_t>(before.size(), kernel_->has_line_numbers ? 4 : 3));
    if (!kernel_->grouped && kernel_->copies.is_shared_half(*access, join(warp, " "))) {
      return;
    }
    Words rest(opcode + 1, words.end());
    for (auto sources = number<std::uint32_t>(take(rest)); sources > 0; --sources) {
      take(rest);
    }
    if (number<std::uint32_t>(take(rest)) > 0) {
      read_lanes(*access, number<std::uint32_t>(before[before.size() - 2], 16), rest);
    }
  }

  void read_lanes(const SassAccess& access, std::uint32_t mask, Words rest) {
    enum Mode : std::uint8_t { listed, strided, deltas };
    const auto mode = number<std::uint32_t>(take(rest));
    if (mode > deltas) {
      refuse(fmt::format("{} is not an address mode", mode));
    }
    // Early tracers wrote an address for each lane that ran, even if its predicate kept it out of the mask.
    const bool all_lanes = early_tracer_wrote_all(mode == strided, mask, rest);
    std::optional<Npa> npa;
    std::int64_t step = 0;
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      const bool active = ((mask >> lane) & 1U) != 0;
      if (!active && !all_lanes) {
        continue;
      }
      if (!npa || mode == listed) {
        npa = address(take(rest));
        step = mode == strided ? number<std::int64_t>(take(rest)) : 0;
      } else {
        npa = Npa(npa->value() +
                  static_cast<std::uint64_t>(mode == deltas ? number<std::int64_t>(take(rest)) : step));
      }
      if (active && !(access.generic && in_window(*npa))) {
        add_lane(*npa, access.op);
      }
    }
  }

  /// A line may end in an immediate, so 31 active lanes can also give 32 words.
  [[nodiscard]] bool early_tracer_wrote_all(bool strided, std::uint32_t mask, Words rest) const {
    return kernel_->version <= 3 && !strided && rest.size() == lanes && std::popcount(mask) < 31;
  }

  [[nodiscard]] bool in_window(Npa npa) const {
    return std::ranges::any_of(kernel_->windows,
                               [&](Npa base) { return npa >= base && npa - base < window_size; });
  }

  std::string_view take(Words& words) const {
    if (words.empty()) {
      refuse("the instruction ends before its mask's addresses do");
    }
    const std::string_view word = words.front();
    words = words.subspan(1);
    return word;
  }

  template <std::integral Number>
  [[nodiscard]] Number number(std::string_view word, int base = 10) const {
    Number value = 0;
    const char* const begin = word.data();
    const char* const end = begin + word.size();
    if (const auto [stop, error] = std::from_chars(begin, end, value, base);
        error != std::errc{} || stop != end) {
      refuse(fmt::format("{} is not a {} number", quote(word), base == 10 ? "decimal" : "hex"));
    }
    return value;
  }

  [[nodiscard]] Npa address(std::string_view word) const {
    if (!word.starts_with("0x")) {
      refuse(fmt::format("{} is not an address", quote(word)));
    }
    return Npa(number<std::uint64_t>(word.substr(2), 16));
  }

  LineReader lines_;
  std::optional<Kernel> kernel_;
};

inline constexpr TraceImporter accel_sim_importer{"accel-sim", AccelSimRows::recognises,
                                                  open_rows<AccelSimRows>};

}  // namespace ratsim::detail
