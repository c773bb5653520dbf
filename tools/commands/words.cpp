#include "tools/commands/words.h"

extern "C" {  // Its string functions are declared without this.
#include <hiredis/hiredis.h>
}

#include <memory>
#include <new>

namespace shmctl::commands {

std::optional<Args> WordSplitter::split(std::string_view line) {
  words_.clear();
  const auto blank = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
  if (line.find('"') == std::string_view::npos && line.find('\'') == std::string_view::npos) {
    // Most lines quote nothing, and need no copy.
    for (const auto* at = line.begin(); at != line.end();) {
      const auto* word = std::find_if_not(at, line.end(), blank);
      at = std::find_if(word, line.end(), blank);
      if (word != at) words_.emplace_back(word, at);
    }
    return words_;
  }

  if (line.find('\0') != std::string_view::npos) return std::nullopt;  // hiredis would stop there.
  int count = 0;
  const auto free_words = [&](sds* words) { sdsfreesplitres(words, count); };
  const std::unique_ptr<sds, decltype(free_words)> words{
      sdssplitargs(std::string{line}.c_str(), &count), free_words};
  if (!words) return std::nullopt;
  unquoted_.clear();
  for (sds word : std::span{words.get(), static_cast<std::size_t>(count)}) {
    unquoted_.emplace_back(word, sdslen(word));
  }
  words_.assign(unquoted_.begin(), unquoted_.end());
  return words_;
}

std::string quoted(std::string_view bytes) {
  const std::unique_ptr<char, decltype(&sdsfree)> text{
      sdscatrepr(sdsempty(), bytes.data(), bytes.size()), sdsfree};
  if (!text) throw std::bad_alloc();
  return text.get();
}

}  // namespace shmctl::commands
