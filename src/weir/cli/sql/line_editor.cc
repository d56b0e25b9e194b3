#include "weir/cli/sql/line_editor.h"

#include <histedit.h>

#include <algorithm>
#include <clocale>

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>

namespace weir::cli {
namespace {

constexpr int kHistoryEntries = 1000;
constexpr size_t kMostShownWords = 100;

bool IsOfWord(char byte) { return absl::ascii_isalnum(byte) || byte == '_' || byte == '.' || byte == '$'; }

}  // namespace

LineEditor::LineEditor(std::optional<std::string> history_file, Complete complete)
    : history_file_(std::move(history_file)),
      complete_(std::move(complete)),
      history_(history_init(), history_end),
      editor_(nullptr, el_end) {
  // libedit drops the characters that the locale lacks.
  if (std::setlocale(LC_CTYPE, "") == nullptr || MB_CUR_MAX == 1) std::setlocale(LC_CTYPE, "C.UTF-8");
  HistEvent event;
  history(history_.get(), &event, H_SETSIZE, kHistoryEntries);
  history(history_.get(), &event, H_SETUNIQUE, 1);
  if (history_file_) history(history_.get(), &event, H_LOAD, history_file_->c_str());

  editor_.reset(el_init("weir", stdin, stderr, stderr));
  EditLine* const editor = editor_.get();
  el_set(editor, EL_CLIENTDATA, this);
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_SIGNAL, 1);
  el_set(editor, EL_HIST, history, history_.get());
  el_set(editor, EL_PROMPT, +[](EditLine* asking) { return Of(asking).prompt_.data(); });
  el_set(editor, EL_ADDFN, "weir-complete", "", +[](EditLine* asking, int /*key*/) { return Of(asking).OnTab(); });
  el_set(editor, EL_BIND, "^I", "weir-complete", nullptr);
  el_set(editor, EL_BIND, "^R", "em-inc-search-prev", nullptr);
  el_set(editor, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
  el_source(editor, nullptr);
}

LineEditor::~LineEditor() = default;

LineEditor& LineEditor::Of(EditLine* editor) {
  void* self = nullptr;
  el_get(editor, EL_CLIENTDATA, &self);
  return *static_cast<LineEditor*>(self);
}

std::optional<std::string> LineEditor::Read(std::string prompt) {
  prompt_ = std::move(prompt);
  int count = 0;
  const char* line = el_gets(editor_.get(), &count);
  return line == nullptr ? std::nullopt : std::optional<std::string>(line);
}

void LineEditor::Remember(const std::string& entry) {
  HistEvent event;
  history(history_.get(), &event, H_ENTER, entry.c_str());
  if (history_file_) history(history_.get(), &event, H_SAVE, history_file_->c_str());
}

// Types as much as the candidates share, or lists them if that is nothing more.
unsigned char LineEditor::OnTab() {
  const LineInfo& line = *el_line(editor_.get());
  const char* begin = line.cursor;
  while (begin > line.buffer && IsOfWord(begin[-1])) --begin;
  const std::string start(begin, line.cursor);
  if (start.empty()) return el_insertstr(editor_.get(), "  ") == 0 ? CC_REFRESH : CC_ERROR;
  std::vector<std::string> words = complete_(start);
  if (words.empty()) return CC_REFRESH_BEEP;
  std::string shared = words.front();
  for (const std::string& word : words) shared.erase(std::ranges::mismatch(shared, word).in1, shared.end());
  if (words.size() == 1 || shared.size() > start.size()) {
    el_deletestr(editor_.get(), start.size());
    el_insertstr(editor_.get(), shared.c_str());
    return CC_REFRESH;
  }
  if (words.size() > kMostShownWords) {
    words.resize(kMostShownWords);
    words.emplace_back("...");
  }
  std::fprintf(stderr, "\n%s\n", absl::StrJoin(words, "  ").c_str());
  return CC_REDISPLAY;
}

}  // namespace weir::cli
