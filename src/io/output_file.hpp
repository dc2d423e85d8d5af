#pragma once

#include "io/descriptor.hpp"

#include <atomic>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace skerry::io {

/// A file that appears whole or not at all. Until commit() it has no name or, on a file system
/// that does not allow that, a hidden one. Many threads can write to it at once.
class OutputFile {
 public:
  /// Throws InputError if `path` cannot be written, so make it before the work starts.
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  const std::string& path() const { return path_; }

  /// A name by which a library can open the file before commit().
  std::string alias() const { return file_.alias(); }

  /// Calls `open` with such a name that is not a link. HDF5 needs one, so the file gets a real name
  /// too: partial_name(), or a hidden one if that is taken.
  void with_real_name(const std::function<void(const std::string&)>& open);

  /// Where an unfinished output that was worth keeping lies: for a link, beside its target.
  static std::string partial_name(const std::string& path);

  /// Gives the file that name, which stays if it is never committed.
  void keep_partial();

  /// Throws Error if the disk has less room, or `ulimit -f` allows less.
  void require_room(double bytes) const;

  /// Sets the size, with zeros in the gaps. Throws Error if the disk has too little room.
  void resize(std::int64_t bytes) const;

  void write(std::int64_t offset, const void* data, std::int64_t bytes) const;
  void write(std::int64_t offset, const std::string& bytes) const;

  /// For what a library wrote by the alias. Large files go to the disk while the work goes on, so
  /// that commit() has little to wait for.
  void note_written(std::int64_t bytes) const;

  /// Waits until the data are on the disk, and then replaces any earlier file of that name.
  void commit();

 private:
  [[noreturn]] void fail() const;
  void give_name();
  void rename_to(const std::string& name);

  std::string path_;
  std::string destination_;  ///< with links followed
  std::string temporary_;
  bool has_name_ = false;
  bool is_kept_ = false;
  mutable std::atomic<std::int64_t> unsent_ = 0;  ///< bytes
  Descriptor file_;
};

/// Whole or not at all.
void write_file(const std::string& path, const std::string& bytes);

/// Waits until a file and its name are on the disk, if there is one. Throws Error.
void sync_file(const std::string& path);

/// With its parents. Throws InputError.
void make_folder(const std::string& path);

/// Throws InputError if an output is the same file as an input or as another output.
/// Empty paths are ignored.
void require_distinct(const std::vector<std::string>& outputs,
                      const std::vector<std::string>& inputs);

}  // namespace skerry::io
