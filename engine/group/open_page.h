#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/group/run_packing.h"

namespace shmstream::engine {

/// One page of a pending list, unpacked to be changed. It keeps the list's counts and trees in
/// step, once save() has been called. That makes, splits, merges or frees the page as need be.
class OpenPage {
 public:
  /// Gives a new list its first page.
  static void create_first(Transaction& tx, Ref<PendingList> list);
  /// Makes a page of `runs`, which lie above all the list's rows.
  static void restore(Transaction& tx, Ref<PendingList> list, const Runs& runs);

  OpenPage(Transaction& tx, Ref<PendingList> list, Ref<Page> page);

  /// Its first rows at or above `id`, as far as their run goes.
  [[nodiscard]] Run from(Id id) const;

  /// Drops rows of one of its runs. It needs no memory.
  void drop(const Run& rows);

  // These replace whatever rows there are from the first of `rows` to the last, and return how many
  // they have stored. They stop at the end of the page, or of a run that they replace.

  /// Stores `rows` just as they are.
  std::uint32_t put(const Run& rows);
  /// Makes `rows` the owner's, as delivered at `ms`.
  std::uint32_t deliver(const Run& rows, Ref<Member> owner, std::uint64_t ms,
                        std::uint32_t deliveries);

  /// After one of those: whether later rows may follow before the page is saved.
  [[nodiscard]] bool takes_more() const {
    return change_ == Change::appended && runs_.size() <= Page::max_runs;
  }

  void save();
  /// Frees a page that has no rows.
  void destroy();

 private:
  /// In rising order: the greatest that was made decides how the page is saved.
  enum class Change : std::uint8_t { none, dropped, appended, replaced };

  /// Adds a page, which has no rows yet.
  OpenPage(Transaction& tx, Ref<PendingList> list, Id floor);

  /// The place of the first run that has a row at or above `id`.
  [[nodiscard]] std::size_t place_of(Id id) const;
  [[nodiscard]] bool has_rows_of(Ref<Member> owner) const;
  /// Those of `rows` that lie below the next page.
  [[nodiscard]] Run within(const Run& rows) const;

  void count(const Run& run, std::int64_t rows);
  void insert(std::size_t place, const Run& run);
  /// Leaves a run with only those of its rows that are in `rest`.
  void shrink(std::size_t place, const Run& rest);
  /// Moves the runs from `place` on to the end of `other`.
  void move_to(OpenPage& other, std::size_t place);

  /// Gives its few runs to the page below and goes, if that has room and memory allows.
  bool merge_down(Id floor);
  /// Moves the runs from `place` on to a new page.
  void split(std::size_t place);
  void write_body(std::span<const std::uint8_t> bytes);
  /// Files the page in the trees by time.
  void index_times();

  Transaction& tx_;
  Ref<PendingList> list_;
  Ref<Page> ref_;
  Change change_ = Change::none;
  Runs runs_;
};

}  // namespace shmstream::engine
