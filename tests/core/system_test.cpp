#include "core/system.hpp"
#include "core/start_up.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

#include <filesystem>
#include <fstream>
#include <map>

namespace skerry::testing::core_tests {
namespace {

using Files = std::map<std::string, std::string>;

void write_tree(const std::string& root, const Files& files) {
  for (const auto& [name, text] : files) {
    const std::filesystem::path path = std::filesystem::path(root) / name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text << '\n';
  }
}

Launcher launched_with(const Files& variables) {
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  const Launcher found = launcher();
  for (const auto& variable : variables) unsetenv(variable.first.c_str());
  return found;
}

}  // namespace

TEST_CASE("the tightest control group above the process sets its limits", "[io]") {
  const Folder folder;
  const std::string root = folder.file("root");
  SECTION("version 2") {
    write_tree(root, {{"proc/self/cgroup", "0::/job/step"},
                      {"sys/fs/cgroup/job/cpu.max", "250000 100000"},
                      {"sys/fs/cgroup/job/memory.max", "9000"},
                      {"sys/fs/cgroup/job/memory.stat", "anon 2000\nfile 5000"},
                      {"sys/fs/cgroup/job/step/cpu.max", "max 100000"},
                      {"sys/fs/cgroup/job/step/memory.max", "max"}});
  }
  SECTION("version 1") {
    write_tree(root,
               {{"proc/self/cgroup", "4:memory:/job/step\n3:cpuset:/\n2:cpu,cpuacct:/job/step"},
                {"sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us", "150000"},
                {"sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_period_us", "50000"},
                {"sys/fs/cgroup/cpu,cpuacct/job/step/cpu.cfs_quota_us", "-1"},
                {"sys/fs/cgroup/cpu,cpuacct/job/step/cpu.cfs_period_us", "100000"},
                {"sys/fs/cgroup/memory/job/memory.limit_in_bytes", "9000"},
                {"sys/fs/cgroup/memory/job/memory.stat", "total_rss 2000"}});
  }
  CHECK(cpu_quota(root) == 3);
  CHECK(free_group_bytes(root) == 7000);
}

TEST_CASE("each launcher's variables give the rank on the host", "[io]") {
  const Launcher found = launched_with(
      GENERATE(Files{{"SLURM_STEP_NUM_TASKS", "8"},
                     {"SLURM_PROCID", "6"},
                     {"SLURM_LOCALID", "2"},
                     {"SLURM_STEP_TASKS_PER_NODE", "4(x2)"}},
               Files{{"PMI_RANK", "6"}, {"PMI_LOCAL_RANK", "2"}, {"PMI_LOCAL_SIZE", "4"}},
               Files{{"PALS_RANKID", "6"}, {"PALS_LOCAL_RANKID", "2"}, {"PALS_LOCAL_SIZE", "4"}}));
  CHECK(found.has_several_ranks);
  CHECK(found.rank_on_host == 2);
  CHECK(found.ranks_on_host == 4);
}

TEST_CASE("a batch script is no rank of a launch", "[io]") {
  CHECK_FALSE(launched_with({{"SLURM_NTASKS", "4"}, {"SLURM_PROCID", "0"}}).is_present);
}

}  // namespace skerry::testing::core_tests
