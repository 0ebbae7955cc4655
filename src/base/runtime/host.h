#pragma once

#include <string>

#include "lakesift/storage.h"

namespace lakesift {

// What a language runtime that embeds the engine needs of a thread that waits in it.
struct Host {
  // Set once, before any scan.
  static Host& Get();

  // Lets go of the runtime's lock, if this thread holds it, and returns what `lock` needs.
  void* (*unlock)() = [] { return static_cast<void*>(nullptr); };
  void (*lock)(void* state) = [](void*) {};
  // Whether the user wants this thread to stop waiting.
  bool (*is_interrupted)() = [] { return false; };
  // Where one of its packages is installed, with a slash at the end. Empty if it is not.
  std::string (*folder_of)(const char* package) = [](const char*) { return std::string(); };
  // What the library of "aws", "gcs" or "azure" finds, which may be none. Nothing if it lacks that
  // library. It may block.
  std::optional<Credentials> (*find_credentials)(const char* cloud, const std::string& profile) =
      [](const char*, const std::string&) { return std::optional<Credentials>(); };
  // Time zones for a system without them, with a slash at the end. It may be empty.
  std::string zone_folder{};
};

// While it lives, workers can call into the runtime although this thread waits for them.
class HostUnlocked {
 public:
  HostUnlocked() : state_(Host::Get().unlock()) {}
  HostUnlocked(const HostUnlocked&) = delete;
  HostUnlocked& operator=(const HostUnlocked&) = delete;
  ~HostUnlocked() { Host::Get().lock(state_); }

 private:
  void* state_;
};

inline Host& Host::Get() {
  static Host host;
  return host;
}

}  // namespace lakesift
