#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <istream>
#include <iterator>
#include <memory>
#include <ostream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ratsim/io/binary_trace.hpp"
#include "ratsim/io/detail/trace/accel_sim_list.hpp"
#include "ratsim/io/detail/trace/champsim.hpp"
#include "ratsim/io/detail/trace/gem5_packets.hpp"
#include "ratsim/io/detail/trace/nvbit.hpp"
#include "ratsim/io/detail/trace/oracle_general.hpp"
#include "ratsim/io/trace_reader.hpp"
#include "ratsim/io/unpacked_stream.hpp"

// Needs libarchive, protozero and zlib: link to ratsim::traces.
namespace ratsim {
namespace detail {

/// They are asked in this order.
inline constexpr std::array trace_importers = {
    gem5_importer,     accel_sim_importer,  kernel_list_importer,   nvbit_importer,
    champsim_importer, cloudsuite_importer, oracle_general_importer};

}  // namespace detail

/// The names of the formats that `TraceFile` reads. `ratsim` is our own text or binary form.
[[nodiscard]] inline std::vector<std::string> trace_formats() {
  std::vector<std::string> names = {"ratsim"};
  for (const detail::TraceImporter& importer : detail::trace_importers) {
    names.emplace_back(importer.name);
  }
  return names;
}

/// A trace in any format that `ratsim replay` reads, compressed or not. It can be read once.
class TraceFile {
 public:
  /// `-` is standard input. With no `format`, the content tells it, or else the name.
  explicit TraceFile(const std::string& path, std::string_view format = "")
      : name_(path == "-" ? "standard input" : path),
        file_(path == "-" ? std::ifstream() : open_input(path)),
        bytes_(path == "-" ? std::cin : file_, name_),
        importer_(importer_of(format)) {}

  /// `name` stands for the stream in messages.
  TraceFile(std::istream& stream, std::string name, std::string_view format = "")
      : name_(std::move(name)), bytes_(stream, name_), importer_(importer_of(format)) {}

  /// With `path`, which names this trace: the files that no output should replace.
  [[nodiscard]] std::vector<std::string> files(const std::string& path) const {
    std::vector<std::string> all = {path};
    if (importer_ != nullptr && importer_->files_beside != nullptr) {
      std::ranges::move(importer_->files_beside(name_), std::back_inserter(all));
    }
    return all;
  }

  /// The reader refers to this object.
  [[nodiscard]] TraceReader read(const Config& config, const TraceOptions& options = {}) {
    return {rows(config.mmu.page_size, options), config, options};
  }

  /// As `convert_trace` does.
  std::vector<std::string> convert(std::ostream& out, TraceFormat format, const TraceOptions& options = {}) {
    return detail::convert_rows(*rows(Config().mmu.page_size, options), out, format);
  }

 private:
  [[nodiscard]] std::unique_ptr<detail::TraceSource> rows(Bytes page_size, const TraceOptions& options) {
    if (importer_ == nullptr) {
      return std::make_unique<detail::TraceSource>(bytes_, name_, options);
    }
    return std::make_unique<detail::TraceSource>(importer_->open({&bytes_, name_, page_size}), name_,
                                                 options);
  }

  /// Null for our own.
  [[nodiscard]] const detail::TraceImporter* importer_of(std::string_view format) {
    if (!format.empty() && std::ranges::count(trace_formats(), format) == 0) {
      throw InputError(fmt::format("the format {} is not one of {}", detail::quote(format),
                                   detail::join(trace_formats())));
    }
    const std::string_view bytes = bytes_.ahead();
    const detail::TraceStart start{detail::lower_case(std::filesystem::path(name_).filename().string()),
                                   bytes, detail::text_in(bytes)};
    const bool own_binary = bytes.starts_with(detail::binary_trace_magic);
    for (const detail::TraceImporter& importer : detail::trace_importers) {
      if (format.empty() ? !own_binary && importer.recognises(start) : importer.name == format) {
        return &importer;
      }
    }
    if (format.empty() && start.text.empty() && bytes.find('\0') != std::string_view::npos &&
        bytes.front() != detail::binary_trace_magic.front()) {
      throw InputError(name_ +
                       ": holds zero bytes, so it is not a text file, or is UTF-16 with no byte-order mark; "
                       "name its format with --format, or save it as UTF-8");
    }
    return nullptr;
  }

  std::string name_;
  std::ifstream file_;
  UnpackedStream bytes_;
  const detail::TraceImporter* importer_;
};

}  // namespace ratsim
