#include "io/s3/profile.h"

#include <fstream>

#include "base/fail.h"
#include "base/system.h"
#include "base/text.h"

namespace lakesift::s3 {
namespace {

using Sections = std::map<std::string, Section>;

// `[profile  "a b"]` is "profile a b".
std::string SectionName(std::string_view header) {
  header = Trim(header.substr(1, header.rfind(']') - 1));
  const size_t space = header.find_first_of(" \t");
  const std::string_view kind = header.substr(0, space);
  if (space == std::string_view::npos || (kind != "profile" && kind != "services"))
    return std::string(header);
  std::string_view name = Trim(header.substr(space));
  if (name.size() > 1 && (name[0] == '"' || name[0] == '\'') && name.back() == name[0])
    name = name.substr(1, name.size() - 2);
  return fmt::format("{} {}", kind, name);
}

Sections ReadSections(const char* path_variable, const char* usual_path) {
  std::ifstream file(WithHome(FirstVariable({path_variable}, usual_path)));
  Sections sections;
  Section* section = nullptr;
  std::string block;                 // The last setting, if it had no value.
  std::string* continued = nullptr;  // Its value, if it had one.
  size_t block_indent = 0;
  for (std::string raw; std::getline(file, raw);) {
    if (raw.starts_with("\xEF\xBB\xBF")) raw.erase(0, 3);
    const std::string_view line = Trim(raw);
    if (line.empty() || line.find_first_of("#;") == 0) continue;
    const size_t indent = line.data() - raw.data();
    if (continued != nullptr && indent > block_indent) {
      *continued += fmt::format(" {}", line);
      continue;
    }
    const size_t sign = line.find_first_of("=:");
    if (line.starts_with('[')) {
      section = &sections[SectionName(line)];
      block.clear();
      continued = nullptr;
    }
    if (section == nullptr || sign == std::string_view::npos || line.starts_with('[')) continue;
    const std::string name = AsciiLowered(Trim(line.substr(0, sign)));
    const std::string_view value = Trim(line.substr(sign + 1));
    if (!block.empty() && indent > block_indent) {
      (*section)[fmt::format("{}.{}", block, name)] = value;
      continue;
    }
    std::string& setting = (*section)[name] = value;
    continued = value.empty() ? nullptr : &setting;
    block = value.empty() ? name : "";
    block_indent = indent;
  }
  return sections;
}

}  // namespace

Profile Profile::Read(const std::string& name) {
  Sections config = ReadSections("AWS_CONFIG_FILE", "~/.aws/config");
  Sections credentials = ReadSections("AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials");
  if (name != "default" && !config.contains("profile " + name) && !credentials.contains(name))
    Fail(ErrorKind::kInvalidArgument,
         "there is no AWS profile '{}' in the credentials and config files", name);
  Profile profile{name, name == "default" ? config[name] : Section(), credentials[name]};
  profile.in_config.merge(config["profile " + name]);
  const std::string services = profile["services"];
  if (!services.empty() && !config.contains("services " + services))
    Fail(ErrorKind::kInvalidArgument,
         "the AWS profile '{}' names the services '{}', which the config file lacks", name,
         services);
  profile.services = config["services " + services];
  return profile;
}

std::string Profile::operator[](const std::string& setting) const {
  for (const Section* section : {&in_credentials, &in_config}) {
    if (const auto found = section->find(setting); found != section->end()) return found->second;
  }
  return "";
}

}  // namespace lakesift::s3
