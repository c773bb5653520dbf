#pragma once

#include <shmstream/stream.h>

#include <cstddef>
#include <optional>
#include <utility>

namespace shmctl {

/// Steps through a part of a stream, to compare it with a file. It reads copies, so it holds none
/// of the stream's memory while the file is slow to come.
class EntryCursor {
 public:
  /// From `first` to `last`, both included.
  EntryCursor(shmstream::Stream stream, shmstream::Id first, shmstream::Id last)
      : stream_(std::move(stream)), last_(last), batch_(stream_.range(first, last, 1)) {}

  /// The entry in hand, or nothing at the end.
  [[nodiscard]] std::optional<shmstream::Entry> get() const {
    return index_ < batch_.size() ? std::optional{batch_[index_]} : std::nullopt;
  }

  void advance() {
    if (++index_ < batch_.size() || batch_.back().id() == last_) return;
    batch_ = stream_.range(batch_.back().id().next(), last_, batch_size);
    index_ = 0;
  }

 private:
  static constexpr std::size_t batch_size = 64;

  shmstream::Stream stream_;
  shmstream::Id last_;
  shmstream::Batch batch_;
  std::size_t index_ = 0;
};

}  // namespace shmctl
