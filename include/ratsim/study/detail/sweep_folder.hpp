#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "ratsim/io/detail/text_decoder.hpp"
#include "ratsim/io/output_file.hpp"
#include "ratsim/study/sweep_json.hpp"
#include "ratsim/study/sweep_table.hpp"
#include "ratsim/version.hpp"

namespace ratsim::detail {

/// What a folder was made for.
struct SweepIdentity {
  Sweep sweep;
  /// By the name of a workload.
  Json fingerprints = Json::object();

  [[nodiscard]] Json json() const {
    Json all = to_json(sweep);
    all["fingerprints"] = fingerprints;
    // Through text, as a name that is not UTF-8 is stored changed.
    return Json::parse(dump(all));
  }
};

[[nodiscard]] inline SweepIdentity identity_of(const Sweep& plan, const WorkloadFactory& factory) {
  Json fingerprints = Json::object();
  for (const std::string& name : inputs_of(plan, factory)) {
    if (const std::string text = factory.fingerprint ? factory.fingerprint(name) : ""; !text.empty()) {
      fingerprints[name] = text;
    }
  }
  return {plan, fingerprints};
}

/// Names the first thing in which two identities differ; empty if they are the same.
[[nodiscard]] inline std::string first_difference(const SweepIdentity& a, const SweepIdentity& b) {
  const Json mine = a.json();
  const Json theirs = b.json();
  if (mine == theirs) {
    return "";
  }
  const Json changes = Json::diff(mine, theirs);
  if (changes.empty()) {
    return "the order of its axes";
  }
  const std::string path = text_of(changes[0]["path"]);
  const std::vector<std::string_view> parts = split(path, "/");
  if (parts[0] == "fingerprints") {
    return "the content of a workload";
  }
  if (parts[0] == "vary") {
    return fmt::format("the values of {}", quote(parts[1]));
  }
  return parts[0] == "config" ? fmt::format("{}.{}", parts[1], parts[2]) : printable(parts.back());
}

[[nodiscard]] inline PointResult read_point(const Json& json, const Sweep& sweep, std::size_t point) {
  if (!json.is_object()) {
    throw InputError("it is not a JSON object");
  }
  check_schema_version(json, sweep_schema_version);
  PointResult read{.point = point,
                   .experiment = experiment_at(sweep, point),
                   .result = json.value("result", Json()),
                   .error = text_of(json.value("error", Json("")))};
  const Experiment stored = read_experiment(json);
  // A preset's values can change between releases, and a point keeps those with which it was run.
  if (std::ranges::count(sweep.axes, "preset", &Axis::key) > 0 && json.value("point", Json()) == point) {
    read.experiment.config = stored.config;
  }
  if (stored != read.experiment) {
    throw InputError("it holds another experiment");
  }
  if (read.ok() == !read.error.empty()) {
    throw InputError("it needs either a result or an error");
  }
  if (read.ok()) {
    for (const std::string_view field : {"time_ns", "added_ns", "slowdown", "translation_share"}) {
      static_cast<void>(read[field]);
    }
  }
  return read;
}

/// `sweep.json`, and a file for each finished point. Files appear whole, so any number of processes can
/// share a folder, and any of them can be killed.
class SweepFolder {
 public:
  /// An existing one.
  explicit SweepFolder(std::filesystem::path path) : path_(std::move(path)) {
    if (std::error_code ignored; !std::filesystem::exists(manifest(), ignored)) {
      throw InputError(fmt::format("{}: is not the folder of a sweep: it has no sweep.json", path_.string()));
    }
    const std::string text = read_text(manifest());
    blaming(manifest().string(), [&] {
      const Json json = parse_json(text);
      identity_ = {.sweep = sweep_from_json(json),
                   .fingerprints = json.value("fingerprints", Json::object())};
      static_cast<void>(count_points(identity_.sweep));
      made_by_ = text_of(json.value("ratsim_version", Json("unknown")));
    });
  }

  /// Makes the folder, or opens it if the same sweep made it.
  [[nodiscard]] static SweepFolder claim(const std::filesystem::path& path, const SweepIdentity& identity) {
    namespace fs = std::filesystem;
    make_folder(path);
    const auto visible = [](const fs::directory_entry& entry) {
      return !entry.path().filename().string().starts_with('.');
    };
    if (std::ranges::none_of(fs::directory_iterator(path), visible)) {
      OutputFile file(path / "sweep.json");
      Json json = identity.json();
      json["ratsim_version"] = version;
      file.stream() << dump(json);
      file.commit_unless_present();
    }
    SweepFolder folder(path);
    folder.require(identity);
    make_folder(path / "points");
    return folder;
  }

  [[nodiscard]] const SweepIdentity& identity() const { return identity_; }

  /// A later version may have corrected a result.
  void note_version(std::vector<std::string>& notes) const {
    if (made_by_ != version) {
      notes.push_back(fmt::format("{}: was begun by ratsim {}, and this is {}", path_.string(),
                                  quote(made_by_), version));
    }
  }

  void require(const SweepIdentity& identity) const {
    if (const std::string difference = first_difference(identity_, identity); !difference.empty()) {
      throw InputError(
          fmt::format("{}: was made by another sweep, which differs in {}", path_.string(), difference));
    }
  }

  /// Empty if the point is not finished. A file that is damaged or misplaced counts as none, with a note.
  [[nodiscard]] std::optional<PointResult> load(std::size_t point, std::vector<std::string>& notes) const {
    const std::filesystem::path path = file_of(point);
    if (std::error_code ignored; !std::filesystem::exists(path, ignored)) {
      return std::nullopt;
    }
    try {
      return read_point(parse_json(read_text(path)), identity_.sweep, point);
    } catch (const InputError& error) {
      notes.push_back(fmt::format("{}: is ignored: {}", path.string(), error.what()));
      return std::nullopt;
    }
  }

  void store(const PointResult& point) const {
    Json json = {{"schema_version", sweep_schema_version}};
    json.update(to_json(point));
    write_file(file_of(point.point), dump(json));
  }

  void store_tables(const SweepResult& result) const {
    write_file(path_ / "results.csv", to_csv(result));
    write_file(path_ / "results.json", dump(to_json(result)));
  }

 private:
  static void make_folder(const std::filesystem::path& path) {
    std::error_code error;
    std::filesystem::create_directories(path, error);
    if (error) {
      throw InputError(fmt::format("{}: cannot be made a folder: {}", path.string(), error.message()));
    }
  }

  [[nodiscard]] std::filesystem::path manifest() const { return path_ / "sweep.json"; }
  [[nodiscard]] std::filesystem::path file_of(std::size_t point) const {
    return path_ / "points" / fmt::format("{:06}.json", point);
  }

  std::filesystem::path path_;
  SweepIdentity identity_;
  std::string made_by_;
};

}  // namespace ratsim::detail
