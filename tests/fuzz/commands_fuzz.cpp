// The command table over real streams: each line gets one well-formed reply, or waits, and no
// command leaves a stream damaged.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <sstream>
#include <string>

#include "tests/support/sandbox.h"
#include "tools/commands/session.h"
#include "tools/commands/words.h"
#include "tools/shell/render.h"

namespace {

using namespace shmctl::commands;
using shmctl::shell::Format;

void run_script(Instance& instance, const std::string& script) {
  Session session{instance, true};
  WordSplitter splitter;
  std::istringstream lines{script};
  for (std::string line; std::getline(lines, line);) {
    const auto words = splitter.split(line);
    if (!words || words->empty()) continue;
    session.execute(*words);
    session.resume();
    if (session.wait() != nullptr) return;
    for (const Format format : {Format::terminal, Format::raw, Format::json}) {
      shmctl::Buffer text;
      render(session.reply().buffer().view(), format, text);
    }
    session.reply().buffer().clear();
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const shmstream::test::Sandbox sandbox;
  Instance instance{sandbox.options(
      {.storage = shmstream::Storage::memory, .memory = shmstream::limits::min_memory})};
  run_script(instance, {data, data + size});
  for (const std::string& name : instance.keys.names()) {
    if (!instance.keys.find(name)->stream().verify().problems.empty()) std::abort();
    instance.keys.remove(name);
  }
  return 0;
}
