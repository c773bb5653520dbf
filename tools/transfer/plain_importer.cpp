// Imports objects that have no IDs, so that a later run can go on with nothing doubled.
//
// A bookmark is saved before the first append, now and then on the way, and at the end. It is never
// ahead of the durable log. After a kill it may be behind, so a resumed import passes the lines
// that the bookmark counts, then those that it finds in the stream after the bookmark, in order.

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <optional>
#include <stdexcept>
#include <utility>

#include "tools/io/feeder.h"
#include "tools/io/output.h"
#include "tools/text/units.h"
#include "tools/transfer/bookmark.h"
#include "tools/transfer/entry_cursor.h"
#include "tools/transfer/importer.h"

namespace shmctl {
namespace {

constexpr std::chrono::milliseconds bookmark_interval{20};

/// Whether the stream has dropped every entry that it had at the bookmark.
bool older_ones_gone(const Bookmark& bookmark, const shmstream::StreamInfo& now) {
  return now.length == 0 || now.first_id > bookmark.top_id;
}

/// False if the stream was removed and made again since the bookmark was saved.
bool still_fits(const Bookmark& bookmark, const shmstream::StreamInfo& now) {
  return now.top_id >= bookmark.top_id && now.entries_added >= bookmark.entries_added &&
         (!older_ones_gone(bookmark, now) ||
          now.entries_added - now.length >= bookmark.entries_added);
}

/// Finds the lines that landed after the last bookmark of an import that was killed.
class LateLines {
 public:
  LateLines(const shmstream::Stream& stream, const shmstream::StreamInfo& now,
            const Bookmark& bookmark)
      : cursor_(stream, bookmark.top_id.next(), now.top_id) {
    if (older_ones_gone(bookmark, now)) {
      dropped_ = now.entries_added - now.length - bookmark.entries_added;
    }
    has_holes_ = now.max_deleted_id > bookmark.top_id && now.length != 0 &&
                 now.max_deleted_id > now.first_id;
    must_match_ = dropped_ != 0;
    unconfirmed_ = must_match_;
  }

  /// Whether the file's next line is in the stream. Once it is not, no later one is.
  bool has(std::span<const shmstream::Field> fields) {
    if (has_holes_) throw_unsure("entries were deleted");
    if (dropped_ != 0) {
      --dropped_;
      return true;
    }
    for (; cursor_.get(); cursor_.advance()) {
      if (std::ranges::equal(*cursor_.get(), fields)) {
        cursor_.advance();
        unconfirmed_ = false;
        return true;
      }
      if (must_match_) throw_unsure("entries were dropped, and another producer wrote");
    }
    if (unconfirmed_) throw_unsure("every new entry was dropped");
    return false;
  }

 private:
  [[noreturn]] static void throw_unsure(std::string_view cause) {
    throw std::runtime_error(
        fmt::format("cannot tell how far the killed import came, because since its last bookmark "
                    "{}. This line is the best guess: say where to go on with --from-line",
                    cause));
  }

  EntryCursor cursor_;
  /// Entries after the bookmark that are gone. They count as the file's only if all that are left
  /// match it: other producers' entries among them would shift the lines.
  std::uint64_t dropped_ = 0;
  bool must_match_;
  bool unconfirmed_;
  bool has_holes_;
};

class PlainImporter final : public Importer {
 public:
  PlainImporter(ImportJob& job, std::string_view first_line)
      : job_(job),
        feeder_(job.options.stream, job.options.open),
        file_(stream_.info(), first_line) {
    if (!job.options.from_line) find_earlier_run();
  }

  void add(std::string_view line) override {
    if (seen_.count < earlier_.count) {
      seen_.add(line);
      if (seen_.count == earlier_.count && seen_.hash != earlier_.hash) throw_other_file();
      ++job_.totals.skipped;
      return;
    }
    const auto fields = job_.parser.plain(line);
    if (late_ && late_->has(fields)) {
      ++job_.totals.skipped;
    } else {
      if (!appending_) start_appending();
      feeder_.append(fields);
      ++job_.totals.entries;
    }
    seen_.add(line);
  }

  void pass(std::string_view line) override { seen_.add(line); }

  void pause() override {
    const auto time = std::chrono::steady_clock::now();
    if (!appending_ || time < next_look_) return;
    next_look_ = time + bookmark_interval;
    const shmstream::StreamInfo now = stream_.info();
    if (!unsaved_) unsaved_ = bookmark(Bookmark::State::running, now);
    if (!now.durability || now.durability->mark >= unsaved_->top_id) {
      file_.save(*std::exchange(unsaved_, std::nullopt));
    }
  }

  void finish() override {
    if (seen_.count < earlier_.count) throw_other_file();
    complete_ = true;
  }

  void close() override {
    if (appending_ || complete_) {
      save_now(complete_ ? Bookmark::State::complete : Bookmark::State::stopped);
    }
  }

 private:
  void find_earlier_run() {
    const std::optional<Bookmark> found = file_.load();
    const shmstream::StreamInfo now = stream_.info();
    if (!found || !still_fits(*found, now)) {
      if (job_.options.resume && now.entries_added != 0) {
        note("no earlier import of this file is on record, so this one starts at line 1");
      }
      return;
    }
    const bool late = found->state == Bookmark::State::running && now.top_id > found->top_id;
    if (job_.options.resume) {
      earlier_ = found->lines;
      if (late) late_.emplace(stream_, now, *found);
    } else if (found->state != Bookmark::State::complete && (late || found->lines.count != 0)) {
      throw std::runtime_error(
          "an earlier import of this file stopped part of the way: add --resume to go on from "
          "there, or --from-line 1 to append all of it again");
    }
  }

  [[noreturn]] void throw_other_file() const {
    throw std::runtime_error(
        fmt::format("the file does not begin with the {} that were imported before: say "
                    "where to go on with --from-line",
                    format_entries(earlier_.count)));
  }

  [[nodiscard]] Bookmark bookmark(Bookmark::State state, const shmstream::StreamInfo& now) const {
    return {state, seen_, now.top_id, now.entries_added};
  }

  void save_now(Bookmark::State state) {
    const Bookmark current = bookmark(state, stream_.info());
    stream_.sync();
    file_.save(current);
    file_.sync();
  }

  void start_appending() {
    late_.reset();
    save_now(Bookmark::State::running);
    appending_ = true;
  }

  ImportJob& job_;
  Feeder feeder_;
  const shmstream::Stream& stream_ = feeder_.stream();
  BookmarkFile file_;
  LinesSeen seen_;
  /// The lines that an earlier run's bookmark counts.
  LinesSeen earlier_;
  std::optional<LateLines> late_;
  /// A bookmark that waits for the durable mark.
  std::optional<Bookmark> unsaved_;
  std::chrono::steady_clock::time_point next_look_;
  bool appending_ = false;
  bool complete_ = false;
};

}  // namespace

std::unique_ptr<Importer> make_plain_importer(ImportJob& job, std::string_view first_line) {
  return std::make_unique<PlainImporter>(job, first_line);
}

}  // namespace shmctl
