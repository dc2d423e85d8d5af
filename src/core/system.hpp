#pragma once

// What Linux and the batch system allow this process, for the rest of core.

#include <cstdint>
#include <string>
#include <string_view>

namespace skerry {

/// The rest of the first line of a /proc or /sys file that starts with `key`.
std::string system_value(const std::string& path, std::string_view key = "");
std::int64_t system_number(const std::string& path, std::string_view key = "");

/// The cores' worth of time that the control groups allow. `root` is for tests.
int cpu_quota(const std::string& root = "");

/// The memory that the control groups have left.
std::int64_t free_group_bytes(const std::string& root = "");

/// The threads that ulimit and the control groups leave room for.
int thread_limit();

/// Threads of other processes that run or wait for a core, on the whole machine.
int other_running_tasks();

/// This rank's share of the cores that are usable and idle.
int default_threads(int ranks_on_host);

}  // namespace skerry
