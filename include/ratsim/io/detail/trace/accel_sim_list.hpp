#pragma once

#include <fmt/format.h>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "ratsim/io/detail/trace/accel_sim.hpp"
#include "ratsim/io/input_file.hpp"
#include "ratsim/io/unpacked_stream.hpp"

namespace ratsim::detail {

/// Accel-Sim's `kernelslist`, which names the traces of a program's kernels among its copies and allocations.
class KernelListRows final : public ImportedRows {
 public:
  explicit KernelListRows(const ImportedFile& file) : list_(*file.stream, file.name) {}

  [[nodiscard]] TraceColumns columns() const override { return untimed_columns(); }
  [[nodiscard]] std::uint64_t place() const override {
    return kernel_ ? kernel_->rows.place() : list_.line_number();
  }
  [[nodiscard]] std::string name_of(std::uint64_t line) const override {
    return kernel_ ? kernel_->rows.name_of(line) : fmt::format("{}:{}", list_.name(), line);
  }

  [[nodiscard]] bool next(TraceRow& row) override {
    while (!kernel_ || !kernel_->rows.next(row)) {
      if (kernel_ && notes.empty()) {
        notes = kernel_->rows.notes;
      }
      kernel_.reset();
      const std::optional<std::string_view> line = list_.next();
      if (!line) {
        return false;
      }
      if (const std::string_view name = trim(*line); is_kernel(name)) {
        const std::filesystem::path path = std::filesystem::path(list_.name()).parent_path() / name;
        kernel_ = blaming(name_of(place()), [&] { return std::make_unique<Kernel>(path.string()); });
      } else if (!name.empty() && !is_host_call(name)) {
        refuse(quote(name) + " is neither a kernel's trace nor a copy");
      }
    }
    return true;
  }

  [[nodiscard]] static bool recognises(const TraceStart& start) {
    const std::string_view text = trim(start.text);
    return is_host_call(text) || is_kernel(text.substr(0, text.find_first_of("\r\n")));
  }

  [[nodiscard]] static std::vector<std::string> kernels_beside(const std::string& list) {
    std::vector<std::string> paths;
    std::error_code ignored;
    for (const auto& entry :
         std::filesystem::directory_iterator(std::filesystem::absolute(list).parent_path(), ignored)) {
      if (is_kernel(entry.path().filename().string())) {
        paths.push_back(entry.path().string());
      }
    }
    return paths;
  }

 private:
  struct Kernel {
    explicit Kernel(const std::string& path)
        : file(open_input(path)), bytes(file, path), rows({&bytes, path, {}}) {}

    std::ifstream file;
    UnpackedStream bytes;
    AccelSimRows rows;
  };

  [[nodiscard]] static bool is_kernel(std::string_view line) {
    return line.starts_with("kernel-") && line.find(".trace") != std::string_view::npos &&
           line == printable(line);
  }
  [[nodiscard]] static bool is_host_call(std::string_view line) {
    return line.starts_with("Memcpy") || line.starts_with("cudaMalloc,");
  }

  LineReader list_;
  std::unique_ptr<Kernel> kernel_;
};

inline constexpr TraceImporter kernel_list_importer{
    "accel-sim-list", KernelListRows::recognises, open_rows<KernelListRows>, KernelListRows::kernels_beside};

}  // namespace ratsim::detail
