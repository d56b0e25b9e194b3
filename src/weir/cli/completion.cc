#include "weir/cli/completion.h"

#include <cstdio>

#include <CLI/CLI.hpp>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

namespace weir::cli {
namespace {

constexpr std::string_view kBash = R"script(# Completion for weir in bash.
_weir() {
  local line=${COMP_LINE:0:COMP_POINT} words
  read -ra words <<<"$line" # COMP_WORDS is also split at : and =.
  [[ $line != *[[:space:]] ]] || words+=("")
  mapfile -t COMPREPLY < <("${words[0]/#\~/$HOME}" __complete "${words[@]:1}" 2>/dev/null)
  COMPREPLY=("${COMPREPLY[@]%%$'\t'*}")
  if [[ ${COMPREPLY[0]-} == :files ]]; then
    COMPREPLY=()
    compopt -o default
  fi
}
complete -F _weir weir
)script";

constexpr std::string_view kZsh = R"script(#compdef weir
_weir() {
  local -a found
  found=(${(f)"$(${~words[1]} __complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if [[ $found[1] == :files ]]; then
    _files
  else
    found=("${(@)found/$'\t'/:}")
    _describe weir found
  fi
}
if [[ $funcstack[1] == _weir ]]; then _weir; else compdef _weir weir; fi
)script";

constexpr std::string_view kFish = R"script(# Completion for weir in fish.
function __weir_complete
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    set -l found ($words[1] __complete $words[2..] "$word" 2>/dev/null)
    if test "$found[1]" = :files
        __fish_complete_path "$word"
    else
        string join \n -- $found
    end
end
complete -c weir -f -a '(__weir_complete)'
)script";

// Where the words before the last have led.
struct Position {
  const CLI::App* command;
  const CLI::Option* awaits_value = nullptr;
  size_t arguments = 0;

  void Pass(const std::string& word) {
    if (std::exchange(awaits_value, nullptr) != nullptr) return;
    if (word.size() > 1 && word.starts_with('-')) {
      const CLI::Option* option = command->get_option_no_throw(word);
      if (option != nullptr && option->get_expected_min() > 0) awaits_value = option;
    } else if (const CLI::App* child = command->get_subcommand_no_throw(word)) {
      command = child;
    } else {
      ++arguments;
    }
  }

  const CLI::Option* NextArgument() const {
    const auto all = command->get_options([](const CLI::Option* option) { return !option->nonpositional(); });
    if (arguments < all.size()) return all[arguments];
    return !all.empty() && all.back()->get_expected_max() > 1 ? all.back() : nullptr;
  }
};

}  // namespace

std::string Completions(const CLI::App& program, std::span<const char* const> words) {
  if (words.empty()) return "";
  const std::string_view start = words.back();
  Position position{&program};
  for (const std::string word : words.first(words.size() - 1)) position.Pass(word);

  std::string lines;
  const auto offer = [&](std::string_view word, const std::string& description) {
    if (word.starts_with(start)) lines += fmt::format("{}{}{}\n", word, description.empty() ? "" : "\t", description);
  };
  if (position.awaits_value == nullptr && start.starts_with('-')) {
    for (const CLI::Option* option : position.command->get_options()) {
      if (option->nonpositional()) offer(option->get_name(), option->get_description());
    }
  } else if (const CLI::Option* value = position.awaits_value ? position.awaits_value : position.NextArgument()) {
    const std::string kind = value->get_type_name().empty() ? value->get_name(true) : value->get_type_name();
    if (kind == "FILE" || kind == "DIR") return ":files\n";
    if (!absl::StrContains(kind, '|')) return "";
    for (const std::string_view choice : absl::StrSplit(kind, '|')) offer(choice, "");
  } else {
    for (const CLI::App* child : position.command->get_subcommands({})) {
      offer(child->get_name(), child->get_description());
    }
  }
  return lines;
}

void AddCompletion(Command program) {
  const Command command = program.Subcommand("completion", "Print the script that completes these commands in a shell");
  auto& shell = command.Keep<std::string>();
  command.Add("SHELL", shell, "The shell").OneOf({"bash", "zsh", "fish"}).Required();
  command.Footer(
      "The packages install these scripts. Otherwise, put a line in the shell's start-up file:\n"
      "  source <(weir completion bash)\n"
      "  source <(weir completion zsh)\n"
      "  weir completion fish | source");
  command.Runs([&shell] {
    fmt::print("{}", shell == "bash" ? kBash : shell == "zsh" ? kZsh : kFish);
    return Status();
  });
}

}  // namespace weir::cli
