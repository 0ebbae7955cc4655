// Gives a target each file, and then seeded mutations of it. Needs no special compiler.
// usage: lakesift_mutate TARGET MUTATIONS FILE...

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <random>
#include <string>
#include <vector>

#include "fuzz/targets.h"

namespace {

void Mutate(std::string& bytes, std::mt19937& random) {
  if (bytes.empty()) return;
  const size_t at = random() % bytes.size();
  const size_t size = std::min<size_t>(1 + random() % 9, bytes.size() - at);
  switch (random() % 8) {
    case 0: bytes.resize(at); break;
    case 1: bytes.erase(at, size); break;
    case 2: bytes.insert(random() % bytes.size(), bytes.substr(at, size)); break;
    // A huge length or count, in place of a varint or of a fixed-width number.
    case 3: bytes.replace(at, size, std::string(size - 1, '\xFF') + '\x7F'); break;
    case 4: bytes[at] = 0; break;
    case 5: bytes[at] = static_cast<char>(random()); break;
    default: bytes[at] = static_cast<char>(bytes[at] ^ 1 << random() % 8);
  }
}

}  // namespace

int main(int count, char** words) {
  const std::vector<std::string> arguments(words + 1, words + count);
  const auto target = lakesift::fuzz::TargetNamed(count > 2 ? arguments[0] : "");
  size_t files_taken = 0;
  size_t mutations_taken = 0;
  for (size_t i = 2; i < arguments.size(); ++i) {
    std::fprintf(stderr, "%s\n", arguments[i].c_str());
    std::ifstream file(arguments[i], std::ios::binary);
    const std::string original(std::istreambuf_iterator<char>(file), {});
    files_taken += target(original) ? 1 : 0;
    std::mt19937 random(i);
    for (size_t trial = 0; trial < std::stoul(arguments[1]); ++trial) {
      std::string bytes = original;
      for (size_t change = 0; change <= trial % 3; ++change) Mutate(bytes, random);
      mutations_taken += target(bytes) ? 1 : 0;
    }
  }
  std::printf("%zu %zu\n", files_taken, mutations_taken);
}
