#pragma once

#include <optional>

#include "tools/commands/call.h"

namespace shmctl::commands {

/// One client's conversation with the table. It knows no socket and never sleeps: a command that
/// must wait leaves wait() set, and its caller calls resume() until it is not.
class Session {
 public:
  /// A `trusted` session needs no password.
  Session(Instance& instance, bool trusted);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  /// Runs or queues one command of at least one word, and appends its answer to reply().
  void execute(Args args);

  /// Null unless a command is waiting. It lasts until the next resume().
  [[nodiscard]] const Wait* wait() const { return wait_ ? &*wait_ : nullptr; }
  /// Tries the waiting command again. Past its deadline, that ends the wait.
  void resume();

  [[nodiscard]] Reply& reply() { return reply_; }
  [[nodiscard]] bool authenticated() const { return client_.authenticated; }
  [[nodiscard]] bool in_transaction() const { return client_.transaction.has_value(); }
  /// The client sent QUIT.
  [[nodiscard]] bool quit() const { return client_.quit; }
  /// The number of error replies so far, those inside an EXEC's reply included.
  [[nodiscard]] std::uint64_t errors() const { return errors_; }

 private:
  const Command& look_up(Args args);
  const Command* admit(Args args);
  void enqueue(Transaction& transaction, Args args) const;
  void run(const Command& command, Args args, bool timed_out);
  void run_saved(const std::vector<std::string>& words, bool timed_out);
  void run_transaction();
  void report(std::string_view error);
  [[nodiscard]] CommandStatistics& statistics(const Command& command) const;

  Instance& instance_;
  Client client_;
  Reply reply_;
  std::size_t reply_start_ = 0;
  std::optional<Wait> wait_;
  std::uint64_t errors_ = 0;
  const Command* last_ = nullptr;
};

}  // namespace shmctl::commands
