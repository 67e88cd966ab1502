#include "tools/shell/line_editor.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <clocale>
#include <cstring>

#include "tools/common/command.h"

namespace pinstripe::tools {
namespace {

constexpr int kHistoryEntries = 1000;

using HistoryPointer = std::unique_ptr<History, decltype(&history_end)>;

void Load(History* entries, const std::string& path) {
  HistEvent event;
  history(entries, &event, H_SETSIZE, kHistoryEntries);
  history(entries, &event, H_SETUNIQUE, 1);
  history(entries, &event, H_LOAD, path.c_str());
}

// What all `words` start with, in any letter case, as the first spells it.
std::string CommonStart(const std::vector<std::string>& words) {
  const auto same = [](char a, char b) { return absl::ascii_tolower(a) == absl::ascii_tolower(b); };
  std::string start = words[0];
  for (const std::string& word : words)
    start.erase(std::ranges::mismatch(start, word, same).in1, start.end());
  while (!start.empty() && mblen(&words[0][start.size()], MB_CUR_MAX) < 0) start.pop_back();
  return start;
}

}  // namespace

LineEditor::LineEditor(std::string history_path, Completer complete)
    : history_path_(std::move(history_path)),
      complete_(std::move(complete)),
      screen_(isatty(STDOUT_FILENO) != 0 ? stdout : stderr) {
  // SQL and results are UTF-8, whatever the user's locale is.
  std::setlocale(LC_CTYPE, "C.UTF-8");
  Load(history_.get(), history_path_);
  editor_.reset(el_init("pinstripe", stdin, screen_, stderr));
  EditLine* editor = editor_.get();
  el_set(editor, EL_CLIENTDATA, this);
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_SIGNAL, 1);
  el_set(editor, EL_HIST, history, history_.get());
  el_set(
      editor, EL_PROMPT, +[](EditLine* asking) { return Of(asking).prompt_.data(); });
  el_set(
      editor, EL_ADDFN, "complete", "Complete a word",
      +[](EditLine* asking, int /*key*/) { return Of(asking).Complete(); });
  constexpr std::pair<const char*, const char*> kKeys[] = {{"^I", "complete"},
                                                           {"^R", "em-inc-search-prev"},
                                                           {"^W", "ed-delete-prev-word"},
                                                           {"^U", "vi-kill-line-prev"},
                                                           {"\\e[3~", "ed-delete-next-char"},
                                                           {"\\e[1~", "ed-move-to-beg"},
                                                           {"\\e[4~", "ed-move-to-end"},
                                                           {"\\e[1;5C", "em-next-word"},
                                                           {"\\e[1;5D", "ed-prev-word"}};
  for (const auto& [key, action] : kKeys) el_set(editor, EL_BIND, key, action, nullptr);
  el_source(editor, nullptr);
}

LineEditor& LineEditor::Of(EditLine* editor) {
  void* self = nullptr;
  el_get(editor, EL_CLIENTDATA, &self);
  return *static_cast<LineEditor*>(self);
}

LineEditor::Event LineEditor::Read(const char* prompt, std::string& line) {
  prompt_ = prompt;
  int count = 0;
  if (const char* typed = el_gets(editor_.get(), &count)) {
    line = typed;
    return Event::kLine;
  }
  const bool is_interrupted = count < 0 && errno == EINTR;
  std::fputs(is_interrupted ? "^C\n" : "\n", screen_);
  return is_interrupted ? Event::kInterrupt : Event::kEnd;
}

void LineEditor::Remember(const std::string& entry) {
  HistEvent event;
  history(history_.get(), &event, H_ENTER, entry.c_str());
  if (history_path_.empty()) return;
  // Other shells may have added to the file. libedit makes it readable by its owner only.
  const HistoryPointer saved(history_init(), history_end);
  Load(saved.get(), history_path_);
  history(saved.get(), &event, H_ENTER, entry.c_str());
  if (history(saved.get(), &event, H_SAVE, history_path_.c_str()) >= 0) return;
  PrintMessage(std::exchange(history_path_, "") + ": cannot save the history: " +
               std::strerror(errno) + "; name another file in PINSTRIPE_HISTORY");
}

unsigned char LineEditor::Complete() {
  EditLine* editor = editor_.get();
  const LineInfo& info = *el_line(editor);
  const std::string line(info.buffer, info.lastchar);
  const size_t cursor = info.cursor - info.buffer;
  // A tab with more input behind it was pasted.
  if (int waiting = 0; ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 && waiting > 0) {
    el_insertstr(editor, " ");
    return CC_REFRESH;
  }
  const Completions found = complete_(line, cursor);
  if (found.words.empty()) return CC_REFRESH_BEEP;
  const std::string typed = line.substr(found.begin, cursor - found.begin);
  const std::string start = CommonStart(found.words);
  if (found.words.size() > 1 && start.size() <= typed.size()) {
    List(found.words);
    return CC_REDISPLAY;
  }
  el_deletestr(editor, static_cast<int>(std::mbstowcs(nullptr, typed.c_str(), 0)));
  el_insertstr(editor, start.c_str());
  return CC_REFRESH;
}

void LineEditor::List(const std::vector<std::string>& words) const {
  constexpr size_t kMaxLines = 15;
  size_t width = 0;
  for (const std::string& word : words) width = std::max(width, DisplayWidth(word) + 2);
  const size_t columns = std::max<size_t>(TerminalWidth(fileno(screen_)) / width, 1);
  const size_t shown = std::min(words.size(), columns * kMaxLines);
  for (size_t i = 0; i < shown; ++i) {
    const std::string gap =
        i % columns == 0 ? "\n" : std::string(width - DisplayWidth(words[i - 1]), ' ');
    absl::FPrintF(screen_, "%s%s", gap, words[i]);
  }
  if (shown < words.size()) absl::FPrintF(screen_, "\n… and %d more", words.size() - shown);
  std::fputs("\n", screen_);
}

}  // namespace pinstripe::tools
