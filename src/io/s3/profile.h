#pragma once

#include <map>
#include <string>

namespace lakesift::s3 {

// A section of an AWS file. A setting in a nested block is called "block.name".
using Section = std::map<std::string, std::string>;

// A profile as ~/.aws/config and ~/.aws/credentials have it.
struct Profile {
  // Throws an Error if there is none of that name, unless it is "default".
  static Profile Read(const std::string& name);

  // From either file; empty if neither has it.
  std::string operator[](const std::string& setting) const;

  std::string name;
  Section in_config{};
  Section in_credentials{};
  Section services{};  // The section that its `services` names.
};

}  // namespace lakesift::s3
