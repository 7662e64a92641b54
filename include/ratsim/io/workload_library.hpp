#pragma once

#include <any>
#include <concepts>
#include <functional>
#include <istream>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/core/linkage.hpp"
#include "ratsim/io/astra_network.hpp"
#include "ratsim/io/generate.hpp"
#include "ratsim/workload/imported.hpp"

namespace ratsim {

class WorkloadLibrary;

/// What a format needs to import one file.
struct ImportRequest {
  WorkloadLibrary* library;
  WorkloadSpec spec;
  Config config;
  /// The network that the workload is to fill. It is null if there is none, and for one job of several.
  const astra::Network* network;

  /// The file's name in messages.
  [[nodiscard]] RATSIM_INLINE std::string shown_name() const;
  /// Throws InputError if `spec` asks for another number.
  RATSIM_INLINE void check_gpus(std::size_t gpus, std::string_view what) const;
};

/// A kind of file that holds a workload. To add one, write a function that returns this, and list it in
/// io/open_workload.hpp.
struct WorkloadFormat {
  /// Is called only if every option has been read.
  using Import = std::function<Imported(const ImportRequest&)>;

  /// Such as "a transfer table".
  std::string_view name;
  /// Formats are asked in the order of their list.
  bool (*recognises)(WorkloadLibrary&, const std::string& path);
  /// Declares the options and reads them. It also runs with none given, to gather the help.
  Import (*read_options)(OptionReader&);
  /// Text that changes with the workload, if the file's own text is not enough.
  std::string (*content)(WorkloadLibrary&, const std::string& path) = nullptr;
};

struct LibraryOptions {
  /// Every workload must fit this.
  std::optional<NetworkFile> network{};
  /// Is told what was ignored or assumed, from the thread that opens the workload.
  std::function<void(const std::vector<std::string>&)> on_notes{};
};

/// Opens workloads by a generator's name or by a path, where `-` is standard input. It reads each file once,
/// so that all the points of a sweep see the same content. Thread-safe.
class WorkloadLibrary {
 public:
  /// Gives the bytes that a stream stands for, as by unpacking it. The string names it in messages.
  using Unpack = std::unique_ptr<std::istream> (*)(std::istream&, const std::string&);

  RATSIM_INLINE WorkloadLibrary(std::vector<WorkloadFormat> formats, Unpack unpack,
                                LibraryOptions options = {});

  [[nodiscard]] RATSIM_INLINE Workload open(const WorkloadSpec& spec, const Config& config);
  /// For a sweep. It refers to this object.
  [[nodiscard]] RATSIM_INLINE WorkloadFactory factory();
  /// Those of the generators and of the formats.
  [[nodiscard]] RATSIM_INLINE std::vector<WorkloadOption> options() const;
  /// Null for a generator, and for a file that no format recognises.
  [[nodiscard]] RATSIM_INLINE const WorkloadFormat* format_of(const std::string& name);
  /// Every file that has been read, or that a fingerprint has been taken of.
  [[nodiscard]] RATSIM_INLINE std::vector<std::string> files();

  // The rest is for the formats.

  [[nodiscard]] RATSIM_INLINE Workload open_job(const WorkloadSpec& spec, const Config& config);
  [[nodiscard]] RATSIM_INLINE const std::string& text(const std::string& path);
  /// Unpacked, for a format that reads as it goes. Only a pipe is held in memory, as it can be read but once.
  RATSIM_INLINE void read_stream(const std::string& path, const std::function<void(std::istream&)>& read);
  /// Up to 1 MiB of that. It is empty for a folder and for what does not exist.
  [[nodiscard]] RATSIM_INLINE std::string first_bytes(const std::string& path);
  [[nodiscard]] RATSIM_INLINE std::string fingerprint(const std::string& name);
  /// For one that a format reads by itself.
  RATSIM_INLINE void add_file(const std::string& path);

  /// What `read` gave when this key was first asked for.
  template <std::invocable Read>
  [[nodiscard]] const std::invoke_result_t<Read>& read_once(const std::string& key, Read read) {
    const std::scoped_lock lock(mutex_);
    std::any& kept = cache_[key];
    if (!kept.has_value()) {
      kept = read();
    }
    return std::any_cast<const std::invoke_result_t<Read>&>(kept);
  }

 private:
  [[nodiscard]] RATSIM_INLINE Workload import(const ImportRequest& request);
  [[nodiscard]] RATSIM_INLINE bool is_shadowed(const std::string& name);

  std::vector<WorkloadFormat> formats_;
  Unpack unpack_;
  LibraryOptions options_;
  std::recursive_mutex mutex_;
  std::map<std::string, std::any> cache_;
  std::set<std::string> files_;
};

/// How messages name a path.
[[nodiscard]] inline std::string shown_path(const std::string& path) {
  return path == "-" ? "standard input" : path;
}

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/io/workload_library-inl.hpp"
#endif
