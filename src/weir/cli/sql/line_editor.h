// cli/sql/line_editor.h: reads lines from a terminal, with editing, history and completion. A front to libedit.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

struct editline;
struct history;

namespace weir::cli {

class LineEditor {
 public:
  // The words that begin with the one given, which may have dots in it.
  using Complete = std::function<std::vector<std::string>(const std::string& start)>;

  // With no file, the history lasts as long as this does.
  LineEditor(std::optional<std::string> history_file, Complete complete);
  ~LineEditor();

  // With its newline. Nothing at the end of the input, or after a signal.
  std::optional<std::string> Read(std::string prompt);
  void Remember(const std::string& entry);

 private:
  static LineEditor& Of(editline* editor);
  unsigned char OnTab();

  const std::optional<std::string> history_file_;
  const Complete complete_;
  const std::unique_ptr<struct history, void (*)(struct history*)> history_;
  std::unique_ptr<editline, void (*)(editline*)> editor_;
  std::string prompt_;
};

}  // namespace weir::cli
