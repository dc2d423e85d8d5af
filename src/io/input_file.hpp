#pragma once

#include "io/descriptor.hpp"

#include <cstdint>
#include <memory>
#include <string>

namespace skerry::io {

/// A nameless file in TMPDIR, into which an input is unpacked. Its copies share it. Its calls throw
/// Error, naming the input, if they fail.
class ScratchFile {
 public:
  explicit ScratchFile(std::string input);

  const std::shared_ptr<Descriptor>& descriptor() const { return file_; }
  void write(std::int64_t offset, const void* data, std::int64_t bytes) const;
  void read(std::int64_t offset, void* to, std::int64_t bytes) const;
  [[noreturn]] void fail() const;

 private:
  std::string input_, folder_;
  std::shared_ptr<Descriptor> file_;
};

/// A file that many threads can read at any offset. A gzipped file or a pipe is first unpacked into
/// a nameless file in TMPDIR.
class InputFile {
 public:
  /// Throws InputError if the file cannot be read or is empty, or its gzip stream is damaged.
  explicit InputFile(std::string path);

  const std::string& path() const { return path_; }
  std::string alias() const { return file_->alias(); }
  std::int64_t size() const { return size_; }
  bool is_unpacked() const { return is_unpacked_; }

  /// All of it in memory, for as long as the pointer lives. Pages are read as they are touched.
  std::shared_ptr<void> map() const;

  void read(std::int64_t offset, std::int64_t bytes, void* to) const;

  /// Fewer bytes if the file ends sooner.
  std::string read_text(std::int64_t offset, std::int64_t bytes) const;

  /// Has the system start reading these bytes, and returns at once.
  void read_ahead(std::int64_t offset, std::int64_t bytes) const;

 private:
  void open();
  void unpack();

  std::string path_;
  std::shared_ptr<Descriptor> file_;
  std::int64_t size_ = 0;
  bool is_unpacked_ = false;
};

/// The folder in which the names within a file start: its own, or the current one if it comes
/// through standard input or a shell's pipe.
std::string folder_of(const std::string& path);

/// Drops the copies of the pipes that have been read, so that the next session reads them anew.
void forget_pipes();

}  // namespace skerry::io
