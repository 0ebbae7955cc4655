#pragma once

#include <functional>
#include <span>
#include <string>

#include "io/storage.h"

// Targets that are first written elsewhere, and appear only once they are whole. In each, `write`
// fills the local file or folder whose path it is given, and none of `inputs` is replaced.

namespace lakesift {

using FillTarget = std::function<void(const std::string& local_path)>;

// The name of each file in a folder of partitions, before its extensions.
inline constexpr std::string_view kPartStem = "part-0.";

// A folder that is there is replaced only if it has nothing but such files, in folders key=value.
void ReplaceFolder(const std::string& path, std::span<const std::string> inputs,
                   const FillTarget& write);

// Remote targets are staged in the folder for temporary files. `check` may throw to cancel.
void UploadFile(Storage& storage, const std::string& url, std::span<const std::string> inputs,
                const FillTarget& write, const std::function<void()>& check);

// A store cannot swap folders, so this one must not exist.
void UploadFolder(Storage& storage, const std::string& url, const FillTarget& write,
                  const std::function<void()>& check);

}  // namespace lakesift
