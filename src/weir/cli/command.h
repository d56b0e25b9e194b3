// cli/command.h: how a command declares its arguments. A thin front to CLI11, whose header few files pay for.
//
//   void AddGreet(Command program) {
//     Command greet = program.Subcommand("greet", "Say hello");
//     auto& options = greet.Keep<GreetOptions>();
//     greet.Add("--name", options.name, "Whom to greet").Named("NAME");
//     greet.Runs([&options] { return Greet(options); });
//   }
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "weir/base/result.h"

namespace CLI {  // NOLINT(readability-identifier-naming): the library's name.
class App;
class Option;
}  // namespace CLI

namespace weir::cli {

// For arguments that are wrong whatever the state of the server and the files. The program then exits with status 2.
Error UsageError(const std::string& message);

// An option or a positional argument.
class Argument {
 public:
  explicit Argument(CLI::Option* option) : option_(option) {}

  // What the help calls its value.
  Argument Named(const std::string& value_name) const;
  Argument Required() const;
  Argument OneOf(const std::vector<std::string>& choices) const;
  Argument Between(int64_t lowest, int64_t highest) const;
  Argument CommaSeparated() const;
  Argument FromEnvironment(const std::string& variable) const;
  Argument Needs(Argument other) const;
  Argument Excludes(Argument other) const;

 private:
  CLI::Option* option_;
};

class Command {
 public:
  struct Program;
  Command(Program& program, CLI::App* app) : program_(&program), app_(app) {}

  Command Subcommand(const std::string& name, const std::string& description) const;
  // The heading in the help for the subcommands that are added from now on.
  void Section(const std::string& title) const;
  // Text for the end of the help.
  void Footer(const std::string& text) const;

  // An object that lasts until the command has run.
  template <typename T>
  T& Keep() const {
    const auto object = std::make_shared<T>();
    Keep(object);
    return *object;
  }

  // `names` is "-f,--file" for an option and "FILE" for a positional argument. `value` holds the default, and is a
  // bool (a flag), std::string, int32_t, int64_t or double, an optional of a string or an integer, or a vector of
  // strings (a repeatable option, or all remaining arguments).
  template <typename T>
  Argument Add(const std::string& names, T& value, const std::string& help) const;

  void Runs(std::function<Status()> action) const;

 private:
  void Keep(std::shared_ptr<void> object) const;

  Program* program_;
  CLI::App* app_;
};

using AddCommand = void (*)(Command program);

// Parses the arguments, runs the chosen command, reports its error, and returns the exit status.
int RunProgram(std::span<const AddCommand> commands, int argc, const char* const* argv);

}  // namespace weir::cli
