// cli/completion.h: shell completion. A shell's script is a few lines that ask the program, so it never falls behind.
#pragma once

#include <span>
#include <string>

#include "weir/cli/command.h"

namespace weir::cli {

// The scripts run `weir __complete WORD...`, with the words after `weir` up to the one under the cursor.
inline constexpr std::string_view kCompleteCommand = "__complete";

// What may stand in place of the last word: a line for each, with a tab before any description. If it is the name of
// a file, the one line is `:files`.
std::string Completions(const CLI::App& program, std::span<const char* const> words);

// `weir completion SHELL`.
void AddCompletion(Command program);

}  // namespace weir::cli
