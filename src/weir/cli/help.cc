#include "weir/cli/help.h"

#include <algorithm>

#include <CLI/CLI.hpp>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

namespace weir::cli {
namespace {

constexpr size_t kLineWidth = 100;
constexpr size_t kTextColumn = 30;

// A name, and beside it its text, wrapped.
std::string Entry(const std::string& name, const std::string& text) {
  std::string done;
  std::string line = "  " + name;
  const auto end_line = [&] { done += std::exchange(line, "") + "\n"; };
  if (line.size() + 2 > kTextColumn) end_line();
  for (const std::string_view word : absl::StrSplit(text, ' ')) {
    if (line.size() > kTextColumn && line.size() + 1 + word.size() > kLineWidth) end_line();
    line.resize(std::max(line.size() + 1, kTextColumn), ' ');
    line += word;
  }
  end_line();
  return done;
}

std::string NameOf(const CLI::Option& option) {
  if (!option.nonpositional())
    return option.get_name(/*positional=*/true) + (option.get_expected_max() > 1 ? "..." : "");
  std::vector<std::string> names;
  for (const std::string& name : option.get_snames()) names.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) names.push_back("--" + name);
  return absl::StrJoin(names, ", ") + (option.get_expected_min() == 0 ? "" : " " + option.get_type_name());
}

std::string TextOf(const CLI::Option& option) {
  std::vector<std::string> notes;
  if (!option.nonpositional() && !option.get_type_name().empty()) {
    notes.push_back(absl::StrReplaceAll(option.get_type_name(), {{"|", ", "}}));
  }
  if (!option.get_default_str().empty()) notes.push_back("default: " + option.get_default_str());
  if (!option.get_envname().empty()) notes.push_back("or set " + option.get_envname());
  for (const CLI::Option* needed : option.get_needs()) notes.push_back("with " + needed->get_name());
  return option.get_description() + (notes.empty() ? "" : " (" + absl::StrJoin(notes, "; ") + ")");
}

std::string UsageOf(const CLI::App& command) {
  if (!command.get_subcommands({}).empty()) return FullName(command) + " COMMAND [OPTIONS]";
  std::string required;
  std::string arguments;
  for (const CLI::Option* option : command.get_options()) {
    if (!option->nonpositional()) {
      arguments += option->get_required() ? " " + NameOf(*option) : " [" + NameOf(*option) + "]";
    } else if (option->get_required()) {
      required += " " + NameOf(*option);
    }
  }
  return FullName(command) + required + arguments + " [OPTIONS]";
}

}  // namespace

std::string FullName(const CLI::App& command) {
  const CLI::App* parent = command.get_parent();
  return parent == nullptr ? command.get_name() : FullName(*parent) + " " + command.get_name();
}

std::string HelpOf(const CLI::App& command) {
  std::string help = fmt::format("{}\n\nUsage: {}\n", command.get_description(), UsageOf(command));
  auto list = [&help, last_title = std::string()](const std::string& title, const std::string& entry) mutable {
    if (std::exchange(last_title, title) != title) help += "\n" + title + ":\n";
    help += entry;
  };
  for (const CLI::App* child : command.get_subcommands({})) {
    if (!child->get_group().empty()) list(child->get_group(), Entry(child->get_name(), child->get_description()));
  }
  std::vector<const CLI::Option*> options = command.get_options();
  std::ranges::stable_partition(options, [&](const CLI::Option* option) { return option != command.get_help_ptr(); });
  std::ranges::stable_partition(options, [](const CLI::Option* option) { return !option->nonpositional(); });
  for (const CLI::Option* option : options) {
    list(option->nonpositional() ? "Options" : "Arguments", Entry(NameOf(*option), TextOf(*option)));
  }
  if (!command.get_footer().empty()) help += "\n" + command.get_footer() + "\n";
  return help;
}

}  // namespace weir::cli
