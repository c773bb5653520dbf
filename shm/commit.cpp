// A transaction's shared side: starting, committing and helping. The rules are in transaction.h.

#include <sched.h>

#include <algorithm>
#include <chrono>

#include "shm/clock.h"
#include "shm/transaction.h"

namespace shmstream::shm {
namespace {

constexpr std::uint64_t open_bit = 1;
constexpr unsigned attempts_before_starving = 6;
constexpr std::uint32_t max_courtesy_us = 8192;

std::uint64_t closed(std::uint64_t commit) { return commit & ~std::uint64_t{0xFF}; }
std::uint64_t tag_of(std::uint64_t commit) { return commit >> 8U << 32U; }
std::uint64_t untagged(std::uint64_t high) { return high & 0xFFFF'FFFFU; }

}  // namespace

void Transaction::begin(unsigned attempt) {
  for (std::size_t i = 0; i < edit_count_; ++i) index_[scratch_->edits[i].bucket] = 0;
  edit_count_ = 0;
  doomed_ = false;
  need_ = Need::upkeep;
  reads_left_ = heap_.records.size() * 256;

  starving_ = attempt >= attempts_before_starving;
  if (starving_) {
    const unsigned doublings = std::min(attempt - attempts_before_starving, 16U);
    heap_.control.courtesy.store(std::min(16U << doublings, max_courtesy_us),
                                 std::memory_order_relaxed);
  }

  // A running committer finishes sooner alone than with help, so give it a moment.
  constexpr int patience = 64;
  for (int turn = 0;; ++turn) {
    // Not just acquire: this is also how a sleeper looks again after Signal::prepare().
    start_ = heap_.control.commit.load(std::memory_order_seq_cst);  // [commit]
    if ((start_ & open_bit) == 0) return;
    if (turn < patience) {
      relax();
    } else {
      help(start_);
    }
  }
}

void Transaction::help(std::uint64_t open) {
  const std::size_t journal = (open & 0xFFU) >> 1U;
  if (journal >= heap_.journals.size()) heap_.faults.damaged("its commit word is wrong");
  const auto& entries = heap_.journals[journal].entries;
  const std::size_t count = std::min<std::size_t>(
      heap_.control.journals[journal].entries.load(std::memory_order_acquire), entries.size());
  const auto still_open = [&] {
    return heap_.control.commit.load(std::memory_order_acquire) == open;
  };
  for (std::size_t i = 0; i < count; ++i) {
    const WordPair entry = entries[i].load();
    const std::uint64_t address = entry.high >> 32U;
    if (address / cells_per_record >= heap_.records.size()) {
      if (!still_open()) return;
      heap_.faults.damaged("a journal points outside the heap");
    }
    AtomicPair& cell = heap_.records[address / cells_per_record].cells[address % cells_per_record];
    const WordPair before = cell.load();
    // While the word is open the journal is this transaction's, and `before` is no later one's.
    if (!still_open()) return;
    const WordPair after{entry.low, untagged(entry.high) | tag_of(open)};
    if (before != after) cell.replace(before, after);
  }
  heap_.control.commit.compare_exchange_strong(open, closed(open), std::memory_order_seq_cst);
}

bool Transaction::commit() {
  if (doomed_) return false;
  if (const std::size_t changes = collect_changes(); changes != 0 && !publish(changes))
    return false;
  if (starving_) heap_.control.courtesy.store(0, std::memory_order_relaxed);
  return true;
}

std::size_t Transaction::collect_changes() {
  const std::uint64_t tag = tag_of(start_ + 0x100);
  std::size_t count = 0;
  for (std::size_t i = 0; i < edit_count_; ++i) {
    const Edit& edit = scratch_->edits[i];
    for (std::size_t k = 0; k < cells_per_record; ++k) {
      const std::uint64_t half = untagged(edit.words[cells_per_record + k / 2] >> (k % 2 * 32));
      if (edit.words[k] == edit.before[k].low && half == untagged(edit.before[k].high)) continue;
      scratch_->changes[count++] = {
          &heap_.records[edit.record].cells[k], edit.before[k], {edit.words[k], half | tag}};
    }
  }
  return count;
}

bool Transaction::publish(std::size_t changes) {
  HeapControl& control = heap_.control;
  if (!starving_ && control.courtesy.load(std::memory_order_relaxed) != 0) stand_back();
  if (control.commit.load(std::memory_order_relaxed) != start_) return false;

  const std::size_t journal = claim_journal();
  HeapControl::JournalOwner& owner = control.journals[journal];
  // A journal taken from the dead may still be needed, but not if the word is closed.
  bool committed = control.commit.load(std::memory_order_acquire) == start_;
  std::uint64_t open = (start_ + 0x100) | journal << 1U | open_bit;
  const std::span<const Change> list{scratch_->changes.data(), changes};
  if (committed) {
    AtomicPair* entry = heap_.journals[journal].entries.data();
    for (const Change& change : list) {
      prefetch_for_write(change.cell);
      const std::uint64_t address = change.cell - heap_.records.front().cells.data();
      entry->low.store(change.after.low, std::memory_order_release);
      entry->high.store(untagged(change.after.high) | address << 32U, std::memory_order_release);
      ++entry;
    }
    owner.entries.store(static_cast<std::uint32_t>(changes), std::memory_order_release);
    std::uint64_t expected = start_;
    committed =  // [commit]
        control.commit.compare_exchange_strong(expected, open, std::memory_order_seq_cst);
  }
  if (committed) {
    for (const Change& change : list) change.cell->replace(change.before, change.after);
    control.commit.compare_exchange_strong(open, closed(open), std::memory_order_seq_cst);
    ++commits_;
  }
  owner.process.store(Presence::nobody, std::memory_order_release);
  return committed;
}

std::size_t Transaction::claim_journal() {
  // Sharing the first journal saves memory, and having one's own saves cache misses.
  constexpr std::uint64_t commits_until_busy = 256;
  if (commits_ == commits_until_busy) journal_ = lane_;
  const std::size_t count = heap_.journals.size();
  for (bool probe = false;; probe = true) {
    for (std::size_t step = 0; step < count; ++step) {
      const std::size_t journal = (journal_ + step) % count;
      HeapControl::JournalOwner& owner = heap_.control.journals[journal];
      Presence holder = owner.process.load(std::memory_order_relaxed);
      if (holder != Presence::nobody && (!probe || heap_.mapping.alive(holder))) continue;
      if (owner.reserved.load(std::memory_order_acquire) == 0) {
        if (!heap_.mapping.reserve(&heap_.journals[journal], sizeof(Journal))) continue;
        owner.reserved.store(1, std::memory_order_release);
      }
      if (owner.process.compare_exchange_strong(holder, me_, std::memory_order_acquire)) {
        return journal_ = journal;
      }
    }
    if (probe) sched_yield();
  }
}

// A long transaction could lose to short ones for ever. It asks for a bounded pause; if it is dead
// or stopped, the first to sit the pause out withdraws the request.
void Transaction::stand_back() {
  std::atomic<std::uint32_t>& courtesy = heap_.control.courtesy;
  std::uint32_t asked = courtesy.load(std::memory_order_relaxed);
  const auto withdrawn = [&] { return courtesy.load(std::memory_order_relaxed) != asked; };
  if (!spin_until(std::chrono::microseconds{std::min(asked, max_courtesy_us)}, withdrawn)) {
    courtesy.compare_exchange_strong(asked, 0, std::memory_order_relaxed);
  }
}

}  // namespace shmstream::shm
