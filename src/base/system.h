#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace lakesift {

// The machine's memory in bytes, or the control group's limit when that is lower.
uint64_t UsableMemory();

// The cores that this process may run on, within the control group's quota.
size_t UsableCores();

// Empty if it is not set.
std::string EnvironmentVariable(const char* name);
// The first of them that is not empty.
std::string FirstVariable(std::initializer_list<const char*> names, std::string otherwise = "");

// With the home folder in place of a leading ~.
std::string WithHome(const std::string& path);

}  // namespace lakesift
