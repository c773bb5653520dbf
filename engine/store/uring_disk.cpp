// Writes through io_uring: the write and its sync go down as one linked pair, and the caller makes
// the next buffer meanwhile.

#include <fcntl.h>
#include <liburing.h>

#include <array>
#include <optional>

#include "engine/store/disk.h"
#include "shm/cpu.h"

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

  /// A filter may allow a ring to be made, and still deny its use. Before Linux 5.11 a timed wait
  /// leaves a completion of its own, which finish() would take for the sync's.
  [[nodiscard]] bool ready() const {
    return ready_ && (ring_.features & IORING_FEAT_EXT_ARG) != 0 &&
           io_uring_enter(ring_.ring_fd, 0, 0, 0, nullptr) >= 0;
  }
  [[nodiscard]] IoMethod method() const override { return IoMethod::io_uring; }

  void start(const Write& write) override {
    if (write.then == Then::sync_at_once) return Disk::start(write);
    const int fd = write.file->get();
    direct_ = suits_direct_io(write) && fcntl(fd, F_SETFL, O_DIRECT) == 0;
    io_uring_sqe* first = io_uring_get_sqe(&ring_);
    io_uring_prep_write(first, fd, write.bytes.data(), static_cast<unsigned>(write.bytes.size()),
                        write.offset);
    io_uring_sqe_set_data64(first, 0);
    if (requests_of(write) == pair) {
      io_uring_sqe_set_flags(first, IOSQE_IO_LINK);
      io_uring_sqe* second = io_uring_get_sqe(&ring_);
      io_uring_prep_fsync(second, fd, IORING_FSYNC_DATASYNC);
      io_uring_sqe_set_data64(second, 1);
    }
    under_way_ = write;
    io_uring_submit(&ring_);
    if (direct_) let_worker_start();
  }

  void finish() override {
    if (!under_way_) return;
    const Write write = *std::exchange(under_way_, std::nullopt);
    // The kernel has the buffer until all is complete, so nothing may cut this short.
    const unsigned requests = requests_of(write);
    while (io_uring_cq_ready(&ring_) < requests) io_uring_submit_and_wait(&ring_, requests);
    std::array<int, pair> results{};
    for (io_uring_cqe* done = nullptr; io_uring_peek_cqe(&ring_, &done) == 0;
         io_uring_cqe_seen(&ring_, done)) {
      results[done->user_data] = done->res;
    }
    if (direct_) {
      fcntl(write.file->get(), F_SETFL, 0);
      // The device needs a coarser alignment, and has written nothing.
      if (results[0] == -EINVAL) results[0] = 0;
    }
    if (results[0] < 0)
      throw std::system_error(-results[0], std::generic_category(), "cannot write");
    // A short write cancels the request linked to it. The plain calls do the rest, or say why not.
    if (const auto written = static_cast<std::size_t>(results[0]); written < write.bytes.size()) {
      return Disk::start(
          {write.file, write.bytes.subspan(written), write.offset + written, write.then});
    }
    if (results[1] < 0)
      throw std::system_error(-results[1], std::generic_category(), "cannot sync");
  }

 private:
  static constexpr unsigned pair = 2;

  static unsigned requests_of(const Write& write) {
    return write.then == Then::write_more ? 1 : pair;
  }

  /// A thread of the kernel's sends the write down. Were the caller to go on at once, and wake the
  /// producers, that thread might find every core busy and leave the disk idle.
  void let_worker_start() {
    __kernel_timespec moment{0, 70'000};
    io_uring_cqe* done = nullptr;
    io_uring_wait_cqe_timeout(&ring_, &done, &moment);
  }

  /// Going round the page cache saves a copy. Only a backlog is written in whole pages.
  static bool suits_direct_io(const Write& write) {
    return (reinterpret_cast<std::uintptr_t>(write.bytes.data()) | write.bytes.size() |
            write.offset) %
               shm::page ==
           0;
  }

  io_uring ring_{};
  bool ready_;
  bool direct_ = false;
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
