#pragma once

#include <shmstream/batch.h>
#include <shmstream/export.h>
#include <shmstream/group.h>
#include <shmstream/id.h>
#include <shmstream/info.h>
#include <shmstream/options.h>
#include <shmstream/producer.h>
#include <shmstream/reader.h>
#include <shmstream/watch.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace shmstream {

namespace engine {
class Attachment;
struct HandleAccess;
}  // namespace engine

/// XTRIM. Name `max_len`, `min_id` or both.
struct Trim {
  std::optional<std::uint64_t> max_len{};
  /// Entries below this ID go.
  std::optional<Id> min_id{};
  /// The most entries to remove.
  std::uint64_t limit = unlimited;
  RefPolicy policy = RefPolicy::keep;
};

/// XSETID.
struct TopChange {
  Id top_id;
  std::optional<std::uint64_t> entries_added{};
  std::optional<Id> max_deleted_id{};
};

/// Called now and then during long work, with the entries done and their total.
using Progress = std::function<void(std::uint64_t done, std::uint64_t total)>;

/// The library's version, such as "0.1.0".
SHMSTREAM_API std::string_view version();

/// An open stream. Copyable and thread-safe; it and its handles also work in a forked child.
///
/// The stream closes when its last copy and the last handle made from it are destroyed. Closing a
/// durable stream flushes what this process changed. Call sync() first to learn of a failure.
class SHMSTREAM_API Stream {
 public:
  /// Opens the stream, creating it on first use and recovering it after a reboot.
  static Stream open(std::string_view name, const Options& options = {});
  /// Opens it only if it exists.
  static std::optional<Stream> find(std::string_view name, const Options& options = {});
  /// The names of all streams, in byte order. It opens none.
  static std::vector<std::string> list(const Location& location = {});
  /// Deletes a stream and its data, even a damaged one. False if there was none.
  static bool remove(std::string_view name, const Location& location = {});
  /// Copies damaged data files to names that start with `damaged-`, and marks the entries that
  /// cannot be read as deleted, so that readers and groups pass them. Returns what it set aside.
  static Report repair(std::string_view name, const Options& options = {});

  [[nodiscard]] const std::string& name() const;
  /// True once the stream was removed: calls then throw Errc::gone. One load.
  [[nodiscard]] bool gone() const;

  [[nodiscard]] Producer producer() const;
  [[nodiscard]] Reader reader(const ReaderOptions& options = {}) const;
  [[nodiscard]] Watch watch() const;

  /// The group of this name. A new one starts at the first entry.
  [[nodiscard]] Group group(std::string_view name) const;
  [[nodiscard]] std::optional<Group> find_group(std::string_view name) const;
  /// Throws Errc::exists if the name is taken.
  Group create_group(std::string_view name, From from = From::start(),
                     const GroupSettings& settings = {}) const;
  bool destroy_group(std::string_view name) const;
  /// In byte order of name.
  [[nodiscard]] std::vector<Group> groups() const;
  /// The stream that takes this one's dead letters: its name and ":dead".
  [[nodiscard]] std::string dead_letter_name() const;

  [[nodiscard]] std::uint64_t length() const;
  /// The highest ID ever used, or 0-0.
  [[nodiscard]] Id top_id() const;
  /// Copies of the entries from `first` to `last`, both included.
  Batch range(Id first = Id::min(), Id last = Id::max(), std::size_t count = unlimited) const;
  /// The same, newest first.
  Batch reverse_range(Id last = Id::max(), Id first = Id::min(),
                      std::size_t count = unlimited) const;

  /// Returns how many entries it removed.
  std::uint64_t trim(const Trim& trim) const;
  /// XDEL and XDELEX.
  std::vector<Deletion> erase(std::span<const Id> ids, RefPolicy policy = RefPolicy::keep) const;
  /// Raises the top ID; lowering it is Errc::id_too_small. Counters that contradict the stream
  /// are Errc::invalid_argument.
  void set_top(const TopChange& change) const;
  /// XIDMPRECORD: remembers `key` for an entry that exists, or throws Errc::not_found. A key
  /// that is known for another entry is Errc::exists.
  void remember(DedupKey key, Id id) const;

  [[nodiscard]] Limits limits() const;
  /// Changing a dedup setting forgets every key.
  void configure(const LimitsChange& change) const;

  // Durability. On a memory stream sync(), flush() and checkpoint() do nothing; others throw.

  /// Every entry up to this ID survives power loss.
  [[nodiscard]] Id durable_id() const;
  /// Waits for the mark to reach `id`. Waiters in all processes share one sync. False after the
  /// timeout; a failing disk throws Errc::io.
  [[nodiscard]] bool wait_durable(Id id, Timeout timeout = forever) const;
  /// Makes every append, ack, deletion, trim and group change so far durable, or throws.
  void sync(Timeout timeout = std::chrono::seconds{30}) const;
  /// The flush that closing does, for a caller that cannot tell when the last handle will go.
  void flush() const noexcept;
  /// Stands for the checkpointer's role until the stream closes, as a writing process does.
  /// Throws Errc::mismatch if this process cannot reach the data directory.
  void checkpoint() const;

  [[nodiscard]] StreamInfo info() const;
  [[nodiscard]] std::vector<ProcessInfo> processes() const;
  /// Checks the region's structures and reads every entry, on disk too. Safe on a live stream.
  [[nodiscard]] Report verify(const Progress& progress = {}) const;

 private:
  friend struct engine::HandleAccess;
  explicit Stream(std::shared_ptr<engine::Attachment> attachment);

  std::shared_ptr<engine::Attachment> attachment_;
};

}  // namespace shmstream
