#pragma once

#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <string>
#include <system_error>
#include <utility>

namespace skerry::io {

/// What errno says went wrong.
inline std::string system_cause() { return std::generic_category().message(errno); }

/// Such as /dev/stdin, or the /dev/fd/63 of a shell's <(...).
inline bool names_descriptor(const std::string& path) {
  return path == "/dev/stdin" || path.rfind("/dev/fd/", 0) == 0 || path.rfind("/proc/", 0) == 0;
}

/// Owns a POSIX file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (is_open()) ::close(number_);
  }

  bool is_open() const { return number_ >= 0; }
  int number() const { return number_; }

  /// A name for the open file in which no library can find a command or a URL.
  std::string alias() const { return "/proc/self/fd/" + std::to_string(number_); }

  /// False, with errno set, unless all was written.
  bool write(std::int64_t offset, const void* data, std::int64_t bytes) const {
    for (std::int64_t done = 0; done < bytes;) {
      const auto now =
          ::pwrite(number_, static_cast<const char*>(data) + done, bytes - done, offset + done);
      if (now < 0 && errno != EINTR) return false;
      if (now > 0) done += now;
    }
    return true;
  }

 private:
  int number_;
};

}  // namespace skerry::io
