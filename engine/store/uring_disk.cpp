// Writes through io_uring: the write and its sync go down as one linked pair, and the caller makes
// the next buffer meanwhile.

#include <fcntl.h>
#include <liburing.h>

#include <array>
#include <optional>

#include "engine/store/disk.h"

namespace shmstream::engine {
namespace {

class UringDisk final : public Disk {
 public:
  UringDisk() : ready_(io_uring_queue_init(pair, &ring_, 0) == 0) {
    if (ready_) io_uring_ring_dontfork(&ring_);
  }
  UringDisk(const UringDisk&) = delete;
  UringDisk& operator=(const UringDisk&) = delete;
  ~UringDisk() override {
    if (ready_) io_uring_queue_exit(&ring_);
  }

  [[nodiscard]] bool ready() const { return ready_; }
  [[nodiscard]] IoMethod method() const override { return IoMethod::io_uring; }

  void start(const Write& write) override {
    const int fd = write.file->get();
    const auto size = static_cast<unsigned>(write.bytes.size());
    io_uring_sqe* first = io_uring_get_sqe(&ring_);
    io_uring_prep_write(first, fd, write.bytes.data(), size, write.offset);
    io_uring_sqe_set_flags(first, IOSQE_IO_LINK);
    io_uring_sqe_set_data64(first, 0);
    io_uring_sqe* second = io_uring_get_sqe(&ring_);
    if (write.sync) {
      io_uring_prep_fsync(second, fd, IORING_FSYNC_DATASYNC);
    } else {
      io_uring_prep_sync_file_range(second, fd, size, write.offset, SYNC_FILE_RANGE_WRITE);
    }
    io_uring_sqe_set_data64(second, 1);
    under_way_ = write;
    // A caller that syncs has nothing else to do, so finish() submits and waits in one call.
    if (!write.sync) io_uring_submit(&ring_);
  }

  void finish() override {
    if (!under_way_) return;
    const Write write = *std::exchange(under_way_, std::nullopt);
    // The kernel has the buffer until both are complete, so nothing may cut this short.
    while (io_uring_cq_ready(&ring_) < pair) io_uring_submit_and_wait(&ring_, pair);
    std::array<int, pair> results{};
    for (io_uring_cqe* done = nullptr; io_uring_peek_cqe(&ring_, &done) == 0;
         io_uring_cqe_seen(&ring_, done)) {
      results[done->user_data] = done->res;
    }
    if (results[0] < 0)
      throw std::system_error(-results[0], std::generic_category(), "cannot write");
    // A short write cancels the request linked to it. The plain calls do the rest, or say why not.
    if (const auto written = static_cast<std::size_t>(results[0]); written < write.bytes.size()) {
      return Disk::start(
          {write.file, write.bytes.subspan(written), write.offset + written, write.sync});
    }
    if (results[1] < 0 && write.sync)
      throw std::system_error(-results[1], std::generic_category(), "cannot sync");
  }

 private:
  static constexpr unsigned pair = 2;

  io_uring ring_{};
  bool ready_;
  std::optional<Write> under_way_;
};

}  // namespace

std::unique_ptr<Disk> make_disk(IoMethod method) {
  if (method == IoMethod::io_uring) {
    if (auto disk = std::make_unique<UringDisk>(); disk->ready()) return disk;
  }
  return std::make_unique<Disk>();
}

}  // namespace shmstream::engine
