#pragma once

#include <pybind11/pybind11.h>
#include <shmstream/batch.h>

#include <cstddef>
#include <memory>
#include <vector>

#include "engine/bindings/python/native/waiting.h"

namespace shmstream::python {

/// Python's Batch. Each Entry and each memoryview holds a reference to it, and nothing but the
/// last reference releases it, so none of them can see memory that the stream has reused.
class HeldBatch {
 public:
  /// What one read gathered. `lender` is its source's.
  HeldBatch(std::vector<Batch> parts, std::shared_ptr<Turns> lender);
  /// Copies, which no source lent.
  static py::object of_copies(Batch copies);

  HeldBatch(const HeldBatch&) = delete;
  HeldBatch& operator=(const HeldBatch&) = delete;
  ~HeldBatch();

  [[nodiscard]] const std::vector<Batch>& parts() const { return *parts_; }
  [[nodiscard]] std::size_t size() const;
  /// Throws in a forked child, whose parent alone keeps the memory from reuse.
  void require_readable() const {
    if (depth_ != fork_depth && lender_) refuse_inherited();
  }

  /// The sum of `call` over the parts, in the source's turn.
  template <typename Call>
  std::size_t settle(const Call& call) {
    if (!lender_) throw py::value_error("only a consumer's batch has pending entries to settle");
    require_readable();
    return lender_->run([&] {
      std::size_t count = 0;
      for (Batch& part : *parts_) count += call(part);
      return count;
    });
  }

 private:
  [[noreturn]] static void refuse_inherited();

  std::unique_ptr<std::vector<Batch>> parts_;
  std::shared_ptr<Turns> lender_;
  unsigned depth_ = fork_depth;
};

/// Python's view of `entry`, which lies in `batch`, whose Python object is `owner`.
py::object make_entry(py::handle owner, const HeldBatch& batch, const Entry& entry);

}  // namespace shmstream::python
