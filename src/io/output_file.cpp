#include "io/output_file.hpp"

#include "core/text.hpp"
#include "io/input_file.hpp"

#include <skerry/core/require.hpp>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <zlib.h>

#include <cstdio>
#include <filesystem>
#include <map>
#include <optional>
#include <random>
#include <set>

namespace skerry::io {
namespace {

namespace fs = std::filesystem;

/// Where a path leads, also through a folder or to a link's target that does not exist yet.
fs::path resolved(const std::string& path) {
  constexpr int most_links = 40;  // as in Linux
  std::error_code error;
  fs::path result = fs::absolute(path, error);
  for (int links = 0; links < most_links; ++links) {
    const fs::path before = result;
    result = fs::weakly_canonical(result, error);
    if (error) return path;
    if (fs::is_symlink(result, error))
      result = result.parent_path() / fs::read_symlink(result, error);
    if (result == before) break;
  }
  return result;
}

/// The same for all names of a file that exists.
std::optional<std::string> identity(const std::string& path) {
  struct stat file {};
  if (::stat(path.c_str(), &file) != 0) return std::nullopt;
  return std::to_string(file.st_dev) + ":" + std::to_string(file.st_ino);
}

/// As with `-o /dev/stdout >> log` or `-o /dev/fd/3 3>> log`: a new file would lose its lines.
bool is_log(const std::string& path, const struct stat& file) {
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat own {};
    if (::fstat(stream, &own) == 0 && own.st_dev == file.st_dev && own.st_ino == file.st_ino)
      return file.st_size > 0 || (::fcntl(stream, F_GETFL) & O_APPEND) != 0;
  }
  return names_descriptor(path) && file.st_size > 0;
}

/// False, with errno set, if the data did not reach the disk. Some file systems cannot tell.
bool sync(const Descriptor& file) { return ::fdatasync(file.number()) == 0 || errno == EINVAL; }

/// Makes a new name last, as far as the folder can be read and its file system allows.
void sync_folder_of(const std::string& path) {
  const fs::path folder = resolved(path).parent_path();
  ::fsync(Descriptor(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)).number());
}

/// False, with errno set, unless all was written.
bool write_gzipped(const InputFile& plain, const Descriptor& to) {
  constexpr std::int64_t piece = 1 << 20;
  gzFile stream = gzdopen(::dup(to.number()), "wb1");  // the fastest level
  bool is_whole = stream != nullptr;
  for (std::int64_t at = 0; is_whole && at < plain.size(); at += piece) {
    const std::string bytes = plain.read_text(at, piece);
    is_whole = gzwrite(stream, bytes.data(), static_cast<unsigned>(bytes.size())) > 0;
  }
  return gzclose(stream) == Z_OK && is_whole;
}

}  // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  SKERRY_REQUIRE(!path_.empty(), "the output's name is empty");
  const fs::path destination = resolved(path_);
  destination_ = destination;
  struct stat earlier {};
  const bool exists = ::stat(destination.c_str(), &earlier) == 0;
  SKERRY_REQUIRE(destination.has_filename() && (!exists || S_ISREG(earlier.st_mode)),
                 path_ << ": cannot write it: it is a folder, a pipe or a device, not a file");
  SKERRY_REQUIRE(!exists || !is_log(path_, earlier),
                 path_ << ": cannot write it: that would replace a log that is being written");
  const bool allowed = exists ? ::access(destination.c_str(), W_OK) == 0 : errno == ENOENT;
  if (allowed) {
    const fs::path folder = destination.parent_path();
    temporary_ = folder / (".skerry-" + std::to_string(std::random_device()()) + ".partial");
    file_ = Descriptor(::open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666));
    if (!file_.is_open()) {
      file_ = Descriptor(::open(temporary_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666));
      has_name_ = file_.is_open();
    }
  }
  if (!file_.is_open()) {
    const std::string cause = errno == ENOENT ? "its folder does not exist" : system_cause();
    throw InputError(path_ + ": cannot write it: " + cause);
  }
  if (exists) ::fchmod(file_.number(), earlier.st_mode & 0777);
}

OutputFile::~OutputFile() {
  if (has_name_ && !is_kept_) ::unlink(temporary_.c_str());
}

std::string OutputFile::partial_name(const std::string& path) {
  std::error_code ignored;
  return (fs::is_symlink(path, ignored) ? resolved(path).string() : path) + ".partial";
}

void OutputFile::fail() const {
  throw Error(fmt::format("{}: cannot write it: {}", path_, system_cause()));
}

void OutputFile::require_room(double bytes) const {
  const auto require = [&](double room, const char* limit) {
    if (bytes <= room) return;
    throw Error(fmt::format("{}: cannot write it: it needs {}, but {} is {}", path_,
                            format_bytes(bytes), limit, format_bytes(room)));
  };
  if (rlimit limit{}; ::getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
    require(static_cast<double>(limit.rlim_cur), "the file size limit");
  if (struct statvfs disk{}; ::fstatvfs(file_.number(), &disk) == 0 && disk.f_blocks > 0)
    require(static_cast<double>(disk.f_bavail * disk.f_frsize), "the disk's free space");
}

void OutputFile::resize(std::int64_t bytes) const {
  require_room(static_cast<double>(bytes));
  if (::ftruncate(file_.number(), bytes) != 0) fail();
}

void OutputFile::write(std::int64_t offset, const void* data, std::int64_t bytes) const {
  if (!file_.write(offset, data, bytes)) fail();
  note_written(bytes);
}

void OutputFile::note_written(std::int64_t bytes) const {
  constexpr std::int64_t most = 16 << 20;
  if ((unsent_ += bytes) >= most && unsent_.exchange(0) >= most)
    ::sync_file_range(file_.number(), 0, 0, SYNC_FILE_RANGE_WRITE);
}

void OutputFile::write(std::int64_t offset, const std::string& bytes) const {
  write(offset, bytes.data(), static_cast<std::int64_t>(bytes.size()));
}

void OutputFile::give_name() {
  if (!has_name_ && ::linkat(AT_FDCWD, file_.alias().c_str(), AT_FDCWD, temporary_.c_str(),
                             AT_SYMLINK_FOLLOW) != 0) {
    fail();
  }
  has_name_ = true;
}

void OutputFile::rename_to(const std::string& name) {
  give_name();
  if (identity(temporary_) != identity(alias())) {
    has_name_ = false;
    throw Error(path_ + ": cannot write it: another program has replaced " + temporary_);
  }
  if (std::rename(temporary_.c_str(), name.c_str()) != 0) fail();
  temporary_ = name;
}

void OutputFile::with_real_name(const std::function<void(const std::string&)>& open) {
  give_name();
  const fs::path name = temporary_;
  // Through its folder's alias, so that a library sees none of the user's characters.
  const Descriptor folder(::open(name.parent_path().c_str(), O_PATH | O_CLOEXEC));
  open(folder.alias() + "/" + name.filename().string());
  if (!identity(partial_name(path_))) rename_to(partial_name(path_));
}

void OutputFile::keep_partial() {
  const std::string name = partial_name(path_);
  // What it replaces is the first part of this output.
  if (temporary_ != name && identity(name) && !sync(file_)) fail();
  rename_to(name);
  is_kept_ = true;
}

void OutputFile::commit() {
  std::optional<OutputFile> other;  // takes the plain bytes, and their name, away with it
  if (fs::path(path_).extension() == ".gz") {  // other programs go by that name
    if (!write_gzipped(InputFile(alias()), other.emplace(path_).file_)) fail();
    std::swap(file_, other->file_);
    std::swap(temporary_, other->temporary_);
    std::swap(has_name_, other->has_name_);
    other->is_kept_ = std::exchange(is_kept_, false);
  }
  if (!sync(file_)) fail();
  rename_to(destination_);
  has_name_ = false;
  if (other) other->is_kept_ = false;
  sync_folder_of(destination_);
}

void sync_file(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.is_open() && !sync(file)) throw Error(path + ": cannot write it: " + system_cause());
  sync_folder_of(path);
}

void write_file(const std::string& path, const std::string& bytes) {
  OutputFile file(path);
  file.write(0, bytes);
  file.commit();
}

void make_folder(const std::string& path) {
  std::error_code error;
  // A link may lead to a folder that is yet to be.
  if (!path.empty()) fs::create_directories(resolved(path), error);
  if (!path.empty() && !error) fs::create_directories(path, error);
  SKERRY_REQUIRE(!error, path << ": cannot make this folder: " << error.message());
}

void require_distinct(const std::vector<std::string>& outputs,
                      const std::vector<std::string>& inputs) {
  const auto key = [](const std::string& path) {
    const std::string place = resolved(path);
    return identity(place).value_or(place);
  };
  std::map<std::string, std::string> read;
  for (const std::string& input : inputs) {
    if (!input.empty()) read.emplace(key(input), input);
  }
  std::set<std::string> written;
  for (const std::string& output : outputs) {
    if (output.empty()) continue;
    const std::string file = key(output);
    SKERRY_REQUIRE(read.count(file) == 0,
                   output << ": this output would overwrite the input " << read[file]);
    SKERRY_REQUIRE(written.insert(file).second, output << ": two outputs have this name");
  }
}

}  // namespace skerry::io
