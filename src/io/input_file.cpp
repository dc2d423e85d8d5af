#include "io/input_file.hpp"

#include "core/start_up.hpp"

#include <skerry/core/require.hpp>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <zlib.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

namespace skerry::io {
namespace {

/// A pipe can be read only once, so its copy is kept for whoever opens it again, by its inode.
std::map<std::pair<dev_t, ino_t>, std::optional<InputFile>> copies_of_pipes;
std::mutex pipes_mutex;

}  // namespace

std::string folder_of(const std::string& path) {
  return names_descriptor(path) ? "" : std::filesystem::path(path).parent_path();
}

void forget_pipes() {
  const std::lock_guard<std::mutex> lock(pipes_mutex);
  copies_of_pipes.clear();
}

ScratchFile::ScratchFile(std::string input) : input_(std::move(input)) {
  const char* chosen = std::getenv("TMPDIR");
  folder_ = chosen && *chosen != '\0' ? chosen : "/tmp";
  std::string name = folder_ + "/skerry-XXXXXX";
  file_ = std::make_shared<Descriptor>(::mkostemp(name.data(), O_CLOEXEC));
  if (!file_->is_open()) fail();
  ::unlink(name.c_str());
}

void ScratchFile::write(std::int64_t offset, const void* data, std::int64_t bytes) const {
  if (!file_->write(offset, data, bytes)) fail();
}

void ScratchFile::read(std::int64_t offset, void* to, std::int64_t bytes) const {
  for (std::int64_t done = 0; done < bytes;) {
    const auto now =
        ::pread(file_->number(), static_cast<char*>(to) + done, bytes - done, offset + done);
    if (now == 0 || (now < 0 && errno != EINTR)) fail();
    if (now > 0) done += now;
  }
}

void ScratchFile::fail() const {
  throw Error(fmt::format("{}: cannot unpack it in {}: {}; set TMPDIR to a folder with room",
                          input_, folder_, system_cause()));
}

InputFile::InputFile(std::string path) : path_(std::move(path)) {
  if (struct stat named{}; ::stat(path_.c_str(), &named) != 0 || !S_ISFIFO(named.st_mode)) {
    open();
  } else {
    SKERRY_REQUIRE(names_descriptor(path_) || !launcher().has_several_ranks,
                   path_ << ": is a pipe, which several ranks cannot all read; save it as a file");
    const std::lock_guard<std::mutex> lock(pipes_mutex);
    const auto [entry, is_new] = copies_of_pipes.try_emplace({named.st_dev, named.st_ino});
    if (is_new) {
      open();
      entry->second = *this;
    }
    SKERRY_REQUIRE(entry->second, path_ << ": the pipe has been read already, without success");
    path_ = std::exchange(*this, *entry->second).path_;  // it may have several names
  }
  SKERRY_REQUIRE(size_ > 0, path_ << ": the file is empty");
}

void InputFile::open() {
  file_ = std::make_shared<Descriptor>(::open(path_.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status {};
  if (!file_->is_open() || ::fstat(file_->number(), &status) != 0)
    throw InputError(fmt::format("{}: cannot open it: {}", path_, system_cause()));
  SKERRY_REQUIRE(
      S_ISREG(status.st_mode) || S_ISFIFO(status.st_mode),
      path_ << ": is a " << (S_ISDIR(status.st_mode) ? "folder" : "device") << ", not a file");
  size_ = status.st_size;
  if (S_ISFIFO(status.st_mode) || read_text(0, 2) == "\x1f\x8b") unpack();
}

void InputFile::unpack() {
  const ScratchFile copy(path_);
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> stream(gzdopen(::dup(file_->number()), "rb"),
                                                          gzclose);
  if (!stream) copy.fail();
  std::vector<char> buffer(1 << 20);
  gzbuffer(stream.get(), buffer.size() / 4);
  size_ = 0;
  for (int got = 0; (got = gzread(stream.get(), buffer.data(), buffer.size())) > 0; size_ += got)
    copy.write(size_, buffer.data(), got);
  int status = Z_OK;
  gzerror(stream.get(), &status);
  SKERRY_REQUIRE(status == Z_OK, path_ << ": the gzip stream is "
                                       << (status == Z_BUF_ERROR ? "truncated" : "damaged")
                                       << " after " << size_ << " bytes of data");
  file_ = copy.descriptor();
  is_unpacked_ = true;
}

std::shared_ptr<void> InputFile::map() const {
  void* start = ::mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file_->number(), 0);
  if (start == MAP_FAILED)  // NOLINT(performance-no-int-to-ptr): the system's own macro
    throw Error(fmt::format("{}: cannot map it into memory: {}", path_, system_cause()));
  return {start, [size = size_](void* mapped) { ::munmap(mapped, size); }};
}

void InputFile::read(std::int64_t offset, std::int64_t bytes, void* to) const {
  for (std::int64_t done = 0; done < bytes;) {
    const auto now =
        ::pread(file_->number(), static_cast<char*>(to) + done, bytes - done, offset + done);
    SKERRY_REQUIRE(now != 0, path_ << ": truncated at byte " << offset + done);
    if (now < 0 && errno != EINTR)
      throw Error(fmt::format("{}: cannot read byte {}: {}", path_, offset + done, system_cause()));
    if (now > 0) done += now;
  }
}

std::string InputFile::read_text(std::int64_t offset, std::int64_t bytes) const {
  bytes = std::max<std::int64_t>(std::min(bytes, size_ - offset), 0);
  std::string text(bytes, '\0');
  read(offset, bytes, text.data());
  return text;
}

void InputFile::read_ahead(std::int64_t offset, std::int64_t bytes) const {
  if (bytes > 0) ::posix_fadvise(file_->number(), offset, bytes, POSIX_FADV_WILLNEED);
}

}  // namespace skerry::io
