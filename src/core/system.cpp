#include "core/system.hpp"

#include "core/start_up.hpp"

#include <skerry/core/machine.hpp>

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <thread>

namespace skerry {
namespace {

/// Calls visit(folder) for this process's control group and those above it, since a batch system or
/// container may set a limit on any level. Version 1 has a tree for each controller.
template <class Visit>
void for_each_group(const std::string& root, const std::string& controller, const Visit& visit) {
  const std::string wanted = "," + controller + ",";
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {  // "id:controllers:path"
    const std::size_t first = line.find(':');
    const std::size_t second = line.find(':', first + 1);
    const std::string controllers = line.substr(first + 1, second - first - 1);
    if (!controllers.empty() && ("," + controllers).append(",").find(wanted) == std::string::npos)
      continue;
    const std::string tree = (root + "/sys/fs/cgroup/").append(controllers);
    for (std::string group = "/" + line.substr(second + 1); !group.empty();
         group.erase(group.rfind('/')))
      visit(tree + group);
  }
}

/// What ulimit -v and -d leave.
std::int64_t free_address_bytes() {
  std::int64_t bytes = INT64_MAX;
  for (const auto& [kind, used_key] :
       {std::pair(RLIMIT_AS, "VmSize"), std::pair(RLIMIT_DATA, "VmData")}) {
    if (rlimit limit{}; getrlimit(kind, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
      bytes = std::min(bytes, static_cast<std::int64_t>(limit.rlim_cur) -
                                  1024 * system_number("/proc/self/status", used_key));
    }
  }
  return bytes;
}

/// The value of the first of these environment variables that is set, or -1.
int first_set(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const char* text = std::getenv(name))
      return static_cast<int>(std::strtol(text, nullptr, 10));
  }
  return -1;
}

}  // namespace

std::string system_value(const std::string& path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.compare(0, key.size(), key) != 0) continue;
    const auto start = line.find_first_not_of(" \t:", key.size());
    return start == std::string::npos ? "" : line.substr(start);
  }
  return "";
}

std::int64_t system_number(const std::string& path, std::string_view key) {
  return std::strtoll(system_value(path, key).c_str(), nullptr, 10);
}

int cpu_quota(const std::string& root) {
  std::int64_t cores = INT_MAX;
  for_each_group(root, "cpu", [&](const std::string& folder) {
    std::int64_t quota = system_number(folder + "/cpu.cfs_quota_us");
    std::int64_t period = system_number(folder + "/cpu.cfs_period_us");
    std::ifstream(folder + "/cpu.max") >> quota >> period;
    if (quota > 0 && period > 0) cores = std::min(cores, (quota + period - 1) / period);
  });
  return static_cast<int>(cores);
}

std::int64_t free_group_bytes(const std::string& root) {
  std::int64_t bytes = INT64_MAX;
  for_each_group(root, "memory", [&](const std::string& folder) {
    for (const auto& [limit_file, used_key] :
         {std::pair("/memory.max", "anon "), std::pair("/memory.limit_in_bytes", "total_rss ")}) {
      if (const std::int64_t limit = system_number(folder + limit_file); limit > 0)
        bytes = std::min(bytes, limit - system_number(folder + "/memory.stat", used_key));
    }
  });
  return bytes;
}

std::int64_t free_host_bytes() {
  std::int64_t bytes = 1024 * system_number("/proc/meminfo", "MemAvailable");
  if (bytes <= 0) bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  return std::min({bytes, free_group_bytes(), free_address_bytes()});
}

int thread_limit() {
  // A thread reserves addresses for its stack and a malloc arena. All may take half of those left.
  constexpr std::int64_t bytes_a_thread = 72 << 20;
  std::int64_t threads =
      std::min<std::int64_t>(1 + free_address_bytes() / 2 / bytes_a_thread, 4096);
  // Half of the tasks too, which leaves some to the user's other programs.
  if (rlimit limit{}; getrlimit(RLIMIT_NPROC, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
    threads = std::min(threads, static_cast<std::int64_t>(limit.rlim_cur / 2));
  for_each_group("", "pids", [&](const std::string& folder) {
    if (const std::int64_t most = system_number(folder + "/pids.max"); most > 0)
      threads = std::min(threads, (most - system_number(folder + "/pids.current")) / 2);
  });
  return static_cast<int>(std::max<std::int64_t>(threads, 1));
}

int other_running_tasks() {
  int fewest = INT_MAX;
  for (int look = 0; look < 3 && fewest > 0; ++look) {  // a task may be running for an instant
    if (look > 0) std::this_thread::sleep_for(std::chrono::microseconds(300));
    double average = 0;
    int running = 0;
    std::ifstream("/proc/loadavg") >> average >> average >> average >> running;
    std::error_code ignored;
    for (const auto& task : std::filesystem::directory_iterator("/proc/self/task", ignored))
      running -= system_value(task.path() / "status", "State")[0] == 'R' ? 1 : 0;
    fewest = std::min(fewest, running);
  }
  return std::max(fewest, 0);
}

Launcher launcher() {
  // sbatch gives its script a SLURM_PROCID too, but only srun's tasks are in a step. An MPI
  // launcher's own daemons may run in one, so its variables come first.
  const int tasks = first_set({"SLURM_STEP_NUM_TASKS"});
  int rank = first_set(
      {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "MV2_COMM_WORLD_RANK", "PALS_RANKID"});
  int ranks = first_set({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE"});
  if (rank < 0 && tasks > 1) {
    rank = first_set({"SLURM_PROCID"});
    ranks = tasks;
  }
  if (rank < 0) return {false, false, 0, 1};
  const int local_rank =
      first_set({"OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
                 "PALS_LOCAL_RANKID", "PMI_LOCAL_RANK", "SLURM_LOCALID"});
  const int local_ranks =
      first_set({"OMPI_COMM_WORLD_LOCAL_SIZE", "MV2_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS",
                 "PALS_LOCAL_SIZE", "PMI_LOCAL_SIZE", "SLURM_STEP_TASKS_PER_NODE"});
  return {true, rank > 0 || ranks > 1 || local_ranks > 1, std::max(local_rank, 0),
          std::max(local_ranks, 1)};
}

}  // namespace skerry
