#pragma once

#include <string>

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
