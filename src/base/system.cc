#include "base/system.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

#include "base/bits.h"

namespace lakesift {
namespace {

// This process's control group and its ancestors, any of which may set a limit.
std::vector<std::string> ControlGroupFolders() {
  const std::string root = "/sys/fs/cgroup";
  std::vector<std::string> folders = {root};
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::/")) continue;
    for (std::string path = line.substr(3); path.size() > 1; path.erase(path.rfind('/'))) {
      folders.push_back(root + path);
    }
  }
  return folders;
}

// Known from the start, since a child forked during a static's initialisation would wait for good.
[[maybe_unused]] const bool kAreKnown = UsableMemory() > 0 && UsableCores() > 0;

}  // namespace

uint64_t UsableMemory() {
  static const uint64_t usable = [] {
    auto bytes = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    for (const std::string& folder : ControlGroupFolders()) {
      for (const char* name : {"/memory.max", "/memory/memory.limit_in_bytes"}) {
        uint64_t limit = 0;
        if (std::ifstream(folder + name) >> limit) bytes = std::min(bytes, limit);
      }
    }
    return bytes;
  }();
  return usable;
}

std::string EnvironmentVariable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing here sets one.
  return value != nullptr ? value : "";
}

std::string FirstVariable(std::initializer_list<const char*> names, std::string otherwise) {
  for (const char* name : names) {
    if (std::string value = EnvironmentVariable(name); !value.empty()) return value;
  }
  return otherwise;
}

std::string WithHome(const std::string& path) {
  return path.starts_with("~/") ? EnvironmentVariable("HOME") + path.substr(1) : path;
}

size_t UsableCores() {
  static const size_t quota_cores = [] {
    uint64_t cores = SIZE_MAX;
    for (const std::string& folder : ControlGroupFolders()) {
      uint64_t quota = 0;
      uint64_t period = 0;
      if (std::ifstream(folder + "/cpu.max") >> quota >> period && period > 0) {
        cores = std::min(cores, CeilDiv(quota, period));
      }
    }
    return cores;
  }();
  size_t cores = std::thread::hardware_concurrency();
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0) cores = CPU_COUNT(&allowed);
#endif
  return std::max<size_t>(1, std::min(cores, quota_cores));
}

}  // namespace lakesift
