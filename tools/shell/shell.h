#pragma once

#include <string>
#include <string_view>

#include "tools/commands/session.h"
#include "tools/commands/words.h"
#include "tools/io/output.h"
#include "tools/shell/render.h"

namespace shmctl::shell {

using commands::Args;

/// One session in this process, whose replies go to standard output.
class Shell {
 public:
  Shell(const shmstream::Options& streams, bool json);

  /// Runs a command to its end, sleeping while it waits. False if it failed, or a stop came first.
  bool run(Args args);
  /// The same for a typed line, which may be empty.
  bool run_line(std::string_view line);

  /// The last reply's text if that was an error, or else nothing.
  [[nodiscard]] std::string_view error();
  /// Formats the last reply for standard output.
  void print();
  /// Makes the changes so far durable, and then writes what was printed.
  void commit();

  [[nodiscard]] Output& output() { return output_; }
  [[nodiscard]] commands::Keyspace& keys() { return instance_.keys; }
  [[nodiscard]] bool quit() const { return session_.quit(); }
  [[nodiscard]] bool in_transaction() const { return session_.in_transaction(); }

 private:
  void finish_wait();

  commands::Instance instance_;
  commands::Session session_{instance_, true};
  commands::WordSplitter splitter_;
  Output output_;
  Format format_;
  /// The last reply is INFO's, which redis-cli prints as it is.
  bool verbatim_ = false;
};

}  // namespace shmctl::shell
