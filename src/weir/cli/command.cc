#include "weir/cli/command.h"

#include <algorithm>
#include <cstdio>
#include <map>

#include <CLI/CLI.hpp>
#include <absl/strings/strip.h>

#include "weir/base/settings.h"
#include "weir/base/version.h"
#include "weir/cli/completion.h"
#include "weir/cli/help.h"

namespace weir::cli {
namespace {

constexpr int kFailure = 1;
constexpr int kBadUsage = 2;
// No server sends this code, which is outside the protocol.
constexpr auto kUsageCode = static_cast<ErrorCode>(-2);

constexpr std::string_view kFooter = R"(Start with:
  weir serve --demo           and then, from another terminal:
  weir tail demo.orders --follow
  weir sql

`weir COMMAND --help` describes a command. The exit status is 0, 1 for a failure, or 2 for bad usage.)";

// The innermost command that the arguments name.
const CLI::App& Chosen(const CLI::App& app) {
  const CLI::App* chosen = &app;
  while (!chosen->get_subcommands().empty()) chosen = chosen->get_subcommands().front();
  return *chosen;
}

// For a word that is none of the command's own subcommands or options.
std::optional<std::string> DescribeUnknownWord(const CLI::App& command) {
  const std::vector<std::string> extras = command.remaining();
  if (extras.empty()) return std::nullopt;
  const std::string word = extras.front().substr(0, extras.front().find('='));
  const bool is_option = word.starts_with('-');
  std::vector<std::string> known;
  if (is_option) {
    for (const CLI::Option* option : command.get_options()) known.push_back(option->get_name());
  } else {
    for (const CLI::App* child : command.get_subcommands({})) known.push_back(child->get_name());
  }
  if (known.empty()) return std::nullopt;
  return fmt::format("there is no {} '{}'; the nearest is '{}'", is_option ? "option" : "command", word,
                     NearestName(word, std::vector<std::string_view>(known.begin(), known.end())));
}

int ReportBadUsage(const CLI::App& app, std::string_view problem) {
  fmt::print(stderr, "{0}: {1}\nSee `{0} --help`.\n", FullName(Chosen(app)), problem);
  return kBadUsage;
}

}  // namespace

struct Command::Program {
  std::vector<std::shared_ptr<void>> kept;
  std::map<const CLI::App*, std::string> sections;
  std::function<Status()> action;
};

Error UsageError(const std::string& message) { return Error(kUsageCode, "{}", message); }

Argument Argument::Named(const std::string& value_name) const { return Argument(option_->type_name(value_name)); }
Argument Argument::Required() const { return Argument(option_->required()); }
Argument Argument::CommaSeparated() const { return Argument(option_->delimiter(',')); }
Argument Argument::FromEnvironment(const std::string& variable) const { return Argument(option_->envname(variable)); }
Argument Argument::Needs(Argument other) const { return Argument(option_->needs(other.option_)); }
Argument Argument::Excludes(Argument other) const { return Argument(option_->excludes(other.option_)); }

Argument Argument::OneOf(const std::vector<std::string>& choices) const {
  return Argument(option_->check(CLI::IsMember(choices).description(""))->type_name(CLI::detail::join(choices, "|")));
}

Argument Argument::Between(int64_t lowest, int64_t highest) const {
  return Argument(option_->check(CLI::Range(lowest, highest).description("")));
}

Command Command::Subcommand(const std::string& name, const std::string& description) const {
  app_->require_subcommand(0, 1);
  const std::string& section = program_->sections.emplace(app_, "Commands").first->second;
  // A subcommand would inherit its parent's footer.
  CLI::App* added = app_->add_subcommand(name, description)->group(section)->footer("");
  return Command(*program_, added->require_subcommand(0, 0));
}

void Command::Section(const std::string& title) const { program_->sections[app_] = title; }

void Command::Footer(const std::string& text) const { app_->footer(text); }

void Command::Keep(std::shared_ptr<void> object) const { program_->kept.push_back(std::move(object)); }

template <typename T>
Argument Command::Add(const std::string& names, T& value, const std::string& help) const {
  if constexpr (std::is_same_v<T, bool>) {
    return Argument(app_->add_flag(names, value, help));
  } else {
    CLI::Option* option = app_->add_option(names, value, help);
    if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) option->capture_default_str();
    // A repeatable option takes one value each time, and so cannot swallow the positional arguments after it.
    if (option->nonpositional()) option->allow_extra_args(false);
    if (!option->nonpositional()) option->type_name("");
    return Argument(option);
  }
}

template Argument Command::Add(const std::string&, bool&, const std::string&) const;
template Argument Command::Add(const std::string&, std::string&, const std::string&) const;
template Argument Command::Add(const std::string&, int32_t&, const std::string&) const;
template Argument Command::Add(const std::string&, int64_t&, const std::string&) const;
template Argument Command::Add(const std::string&, double&, const std::string&) const;
template Argument Command::Add(const std::string&, std::optional<std::string>&, const std::string&) const;
template Argument Command::Add(const std::string&, std::optional<int32_t>&, const std::string&) const;
template Argument Command::Add(const std::string&, std::optional<int64_t>&, const std::string&) const;
template Argument Command::Add(const std::string&, std::vector<std::string>&, const std::string&) const;

void Command::Runs(std::function<Status()> action) const {
  app_->callback([program = program_, action = std::move(action)] {
    if (!program->action) program->action = action;  // A subcommand's callback comes before its parent's.
  });
}

int RunProgram(std::span<const AddCommand> commands, int argc, const char* const* argv) {
  Command::Program program;
  CLI::App app("Streaming table storage that speaks the Apache Fluss protocol.", "weir");
  app.set_help_flag("-h,--help", "Print this help");
  app.set_version_flag("--version", fmt::format("weir {}", kVersion), "Print the version");
  app.formatter_fn([](const CLI::App* command, const std::string&, CLI::AppFormatMode) { return HelpOf(*command); });
  for (const AddCommand add : commands) add(Command(program, &app));
  AddCompletion(Command(program, &app));
  app.footer(std::string(kFooter));

  std::vector<const char*> words(argv, argv + argc);
  if (argc > 1 && words[1] == kCompleteCommand) {
    fmt::print("{}", Completions(app, std::span(words).subspan(2)));
    return 0;
  }
  if (argc > 1 && words[1] == std::string_view("help")) {
    words.erase(words.begin() + 1);
    words.push_back("--help");
  }
  try {
    app.parse(argc, words.data());
  } catch (const CLI::Success& shown) {
    return app.exit(shown);
  } catch (const CLI::ParseError& problem) {
    if (const auto unknown = DescribeUnknownWord(Chosen(app))) return ReportBadUsage(app, *unknown);
    // Some of the library's messages start with the command's name.
    return ReportBadUsage(app, absl::StripPrefix(problem.what(), Chosen(app).get_name() + ": "));
  }
  if (!program.action) {
    fmt::print(stderr, "{}", app.help());
    return kBadUsage;
  }

  const Status outcome = program.action();
  if (outcome.ok()) return 0;
  if (outcome.error().code() == kUsageCode) return ReportBadUsage(app, outcome.error().message());
  fmt::print(stderr, "{}: {}\n", FullName(Chosen(app)), outcome.error().message());
  return kFailure;
}

}  // namespace weir::cli
