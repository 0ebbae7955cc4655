#include "cli/completion.h"

#include <fmt/format.h>

#include "base/text.h"

namespace lakesift::cli {
namespace {

std::string BashScript(const std::vector<CompletedCommand>& commands) {
  std::string cases;
  std::string names;
  for (const CompletedCommand& command : commands) {
    names += command.name + " ";
    std::string flags;
    for (const CompletedFlag& flag : command.flags) {
      flags += Join(flag.names, " ") + " ";
      if (flag.choices.empty()) continue;
      for (const std::string& name : flag.names)
        cases += fmt::format("    '{} {} '*) words='{}' ;;\n", command.name, name, flag.choices);
    }
    cases += fmt::format("    '{} '*' -'*) words='{}' ;;\n", command.name, flags);
  }
  return fmt::format(R"(_lakesift() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} words=
  case "${{COMP_WORDS[1]}} ${{COMP_WORDS[COMP_CWORD - 1]}} $word" in
{}    'completion completion '*) words='bash zsh fish' ;;
  esac
  if [[ $COMP_CWORD -eq 1 ]]; then words='{}--help --version'; fi
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}}
complete -o default -F _lakesift lakesift
)",
                     cases, names);
}

std::string FishScript(const std::vector<CompletedCommand>& commands) {
  std::string script;
  for (const CompletedCommand& command : commands) {
    script += fmt::format("complete -c lakesift -f -n __fish_use_subcommand -a {}\n", command.name);
    for (const CompletedFlag& flag : command.flags) {
      script +=
          fmt::format("complete -c lakesift -n '__fish_seen_subcommand_from {}'", command.name);
      for (const std::string& name : flag.names)
        script += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
      script += flag.choices.empty() ? "\n" : fmt::format(" -x -a '{}'\n", flag.choices);
    }
  }
  return script;
}

}  // namespace

std::string CompletionScript(const std::string& shell,
                             const std::vector<CompletedCommand>& commands) {
  if (shell == "fish") return FishScript(commands);
  return (shell == "zsh" ? "autoload -U +X bashcompinit && bashcompinit\n" : "") +
         BashScript(commands);
}

}  // namespace lakesift::cli
