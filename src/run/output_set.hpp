#pragma once

#include "io/netcdf/reader.hpp"
#include "run/background.hpp"
#include "run/session.hpp"

#include <map>
#include <set>

namespace skerry::workflows {

/// The files of a run, which are the same on every rank.
struct RunFiles {
  std::string folder;                  ///< empty for a run that keeps neither files nor checkpoints
  std::vector<std::string> outputs;    ///< names within it, or absolute, as far as known beforehand
  std::vector<std::string> elsewhere;  ///< paths of other outputs, such as a plot; may be empty
  std::vector<std::string> inputs;     ///< paths, which are never replaced or moved

  std::string checkpoint;  ///< its name within the folder
  io::netcdf::StoredFormat format = {};
  std::string restart;  ///< the path of the checkpoint that the run continues, if any

  /// Whether an output that is found at this path may hold steps from before the restart.
  std::function<bool(const std::string& path)> holds_first_part;

  std::string series;  ///< a regular expression for the names that are claimed as the run goes
  std::vector<std::string> others;  ///< names that an earlier run of this kind may have written
};

/// Whether `path` leads to the file of this name in the folder.
bool is_in_folder(const std::string& path, const std::string& folder, const std::string& name);

/// A global attribute of a file that an earlier run left in the folder; empty if there is none.
std::string attribute_of_earlier(const std::string& folder, const std::string& name,
                                 const std::string& attribute);

/// How much an output holds, and a checksum of that. A checkpoint notes it, so that the run that
/// continues can tell whether a file is the one to extend.
struct Written {
  std::int64_t amount = 0;  ///< bytes or records
  std::uint32_t checksum = 0;

  /// Of an empty output, whose checksum starts with what it is to hold.
  static Written of_nothing(const std::string& meaning);

  void add(const void* data, std::int64_t bytes);  ///< to the checksum

  /// With the first `bytes` of a file after it, or all if it has fewer. Throws InputError.
  Written with_text(const std::string& path, std::int64_t bytes) const;
};

/// An output that grows with the run, and appears on commit().
class GrowingOutput {
 public:
  virtual ~GrowingOutput() = default;

  /// Leaves what it has so far under io::OutputFile::partial_name().
  virtual Written keep_partial() = 0;
  virtual void commit() = 0;
};

/// Which files a run owns, which of an earlier run's it replaces, and how a restart continues them.
///
/// An earlier run's file is replaced only by a whole one of its name. Those that would otherwise
/// pass for this run's are moved into a new folder `earlier-N`, and so is all of an unfinished run
/// that this one does not continue. Rank 0 does the work, and only the constructor is collective.
class OutputSet {
 public:
  /// Makes the folders. Throws InputError if an output is an input, or cannot be written.
  OutputSet(const Session& session, RunFiles files);

  const RunFiles& files() const { return files_; }
  bool has_folder() const { return !files_.folder.empty(); }

  /// The path of a name within the folder; empty if there is no folder.
  std::string path(const std::string& name) const;
  std::string checkpoint_path() const { return path(files_.checkpoint); }

  /// Counts one more name, such as a frame's, as this run's own, and returns its path. A run that
  /// continues claims those of its first part too. Throws InputError if it is an input.
  std::string claim(const std::string& name);

  struct FirstPart {
    std::string path;
    std::int64_t amount;
  };

  /// The file that holds what the restart noted of an output, under its own name or its partial
  /// one. `measure` reads the given amount of a file, and throws InputError if it cannot. Throws
  /// InputError if there is none, and the output would replace another that holds earlier steps.
  std::optional<FirstPart> find_first_part(
      const std::string& name,
      const std::function<Written(const std::string&, std::int64_t)>& measure) const;

  /// Takes the outputs that have no path.
  Result& result() { return result_; }

  /// From now on the output, which must outlive the run, is kept with each checkpoint and committed
  /// at the end.
  void add(const std::string& name, GrowingOutput& output) { growing_.emplace_back(name, &output); }

 private:
  friend class Driver;

  void check() const;
  void protect_unfinished_run();
  std::vector<std::string> found_of_kind() const;
  bool is_in_use(const std::string& file) const;
  std::string set_aside(const std::vector<std::string>& names) const;

  /// Returns the checkpoint's attribute `outputs`.
  std::string keep_partial();
  BackgroundWork sync_partial() const;
  void set_aside_stale(bool has_saved) const;
  void commit(bool has_saved);

  const Session& session_;
  RunFiles files_;
  Result result_;
  std::set<std::string> own_;
  std::map<std::string, Written> first_parts_;
  std::vector<std::pair<std::string, GrowingOutput*>> growing_;
};

}  // namespace skerry::workflows
