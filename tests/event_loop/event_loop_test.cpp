// Source::fd() in the event loops that users have.

#include <gmock/gmock.h>
#include <sys/epoll.h>
#include <unistd.h>

#include <asio/io_context.hpp>
#include <asio/posix/stream_descriptor.hpp>
#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <thread>

#include "tests/support/sandbox.h"

namespace shmstream::test {
namespace {

constexpr std::size_t paced_entries = 2000;

class Epoll {
 public:
  Epoll() = default;
  Epoll(const Epoll&) = delete;
  Epoll& operator=(const Epoll&) = delete;
  ~Epoll() { close(fd_); }

  void add(Source& source, std::uint32_t events = EPOLLIN) const {
    epoll_event event{events, {.ptr = &source}};
    ASSERT_EQ(epoll_ctl(fd_, EPOLL_CTL_ADD, source.fd(), &event), 0);
  }

  /// A source that is readable, or null.
  [[nodiscard]] Source* wait(Millis timeout = patience) const {
    epoll_event event{};
    int ready = 0;
    do {
      ready = epoll_wait(fd_, &event, 1, static_cast<int>(timeout.count()));
    } while (ready < 0 && errno == EINTR);
    return ready == 1 ? static_cast<Source*>(event.data.ptr) : nullptr;
  }

  /// The next batch of any source, found through the descriptors alone.
  Batch next() const {
    while (Source* source = wait()) {
      if (Batch batch = source->try_read(100)) return batch;
    }
    return {};
  }

 private:
  int fd_ = epoll_create1(EPOLL_CLOEXEC);
};

class EventLoop : public testing::Test {
 protected:
  /// Appends "0", "1" and so on with pauses, so that the loop keeps going to sleep.
  [[nodiscard]] std::jthread paced_producer() const {
    return std::jthread{[producer = stream.producer()]() mutable {
      for (std::size_t i = 0; i < paced_entries; ++i) {
        producer.append(std::to_string(i));
        if (i % 3 == 0) std::this_thread::sleep_for(std::chrono::microseconds(i % 50));
      }
    }};
  }

  /// Reads until the batch is false, which clears the descriptor, and checks the order.
  void drain(Source& source) {
    while (const Batch batch = source.try_read(7)) {
      for (const Entry& entry : batch) EXPECT_EQ(entry.data(), std::to_string(seen++));
    }
  }

  Sandbox sandbox;
  Stream stream = sandbox.open("events");
  Epoll epoll;
  std::size_t seen = 0;
};

TEST_F(EventLoop, ABacklogIsReadableAtOnceAndDrainingClearsIt) {
  stream.producer().append("0");
  Reader reader = stream.reader();
  epoll.add(reader);
  ASSERT_EQ(epoll.wait(), &reader);
  drain(reader);
  EXPECT_EQ(seen, 1U);

  // A wake may be spurious, but an idle stream must not keep the loop spinning.
  int wakes = 0;
  for (; wakes < 100 && epoll.wait(20ms) != nullptr; ++wakes) drain(reader);
  EXPECT_LT(wakes, 100);
}

TEST_F(EventLoop, EdgeTriggeredEpollMissesNoEntry) {
  Reader reader = stream.reader();
  epoll.add(reader, EPOLLIN | EPOLLET);
  const auto producer = paced_producer();
  while (seen < paced_entries && epoll.wait() != nullptr) drain(reader);
  EXPECT_EQ(seen, paced_entries);
}

TEST_F(EventLoop, OneEpollFollowsSeveralStreams) {
  const Stream other = sandbox.open("other");
  Reader reader = stream.reader();
  Consumer consumer = other.group("g").consumer("c");
  epoll.add(reader);
  epoll.add(consumer);
  for (const Stream& target : {other, stream, other}) {
    target.producer().append(target.name());
    const Batch batch = epoll.next();
    ASSERT_EQ(batch.size(), 1U);
    EXPECT_EQ(batch.front().data(), target.name());
  }
}

TEST_F(EventLoop, AConsumerWakesForRedeliveries) {
  const Group group = stream.create_group("g", From::start(), {.redeliver_after = 30ms});
  Consumer consumer = group.consumer("c");
  epoll.add(consumer);
  stream.producer().append("again");
  EXPECT_EQ(epoll.next().nack(30ms), 1U);
  EXPECT_EQ(epoll.next().size(), 1U);  // After the delay; left pending.
  EXPECT_EQ(epoll.next().ack(), 1U);   // After the lease.
}

TEST_F(EventLoop, AConsumerWakesWhenAnotherMemberCloses) {
  Consumer consumer = stream.group("g").consumer("stays");
  {
    Consumer leaver = stream.group("g").consumer("leaves");
    stream.producer().append("orphan");
    ASSERT_EQ(leaver.read(1).size(), 1U);
    epoll.add(consumer);
    ASSERT_FALSE(consumer.try_read(1));
  }
  EXPECT_EQ(epoll.next().ack(), 1U);
}

TEST_F(EventLoop, ADurableOnlyReaderWakesAtTheMark) {
  Reader reader = stream.reader({.durable_only = true});
  epoll.add(reader);
  Producer producer = stream.producer();
  const Id id = producer.append("safe");
  EXPECT_EQ(epoll.next().size(), 1U);
  EXPECT_GE(stream.durable_id(), id);
}

TEST_F(EventLoop, RemovalWakesTheLoop) {
  Reader reader = stream.reader();
  epoll.add(reader);
  ASSERT_FALSE(reader.try_read(1));
  Stream::remove("events", sandbox.location());
  EXPECT_THAT([&] { return epoll.next().size(); },
              testing::Throws<Error>(testing::Property(&Error::code, Errc::gone)));
}

TEST_F(EventLoop, AsioMissesNoEntry) {
  Consumer consumer = stream.group("g").consumer("c", {.no_ack = true});
  asio::io_context io;
  asio::posix::stream_descriptor descriptor{io, dup(consumer.fd())};  // Asio closes its own.
  std::function<void(asio::error_code)> on_ready = [&](asio::error_code error) {
    ASSERT_FALSE(error);
    drain(consumer);
    if (seen < paced_entries) {
      descriptor.async_wait(asio::posix::descriptor_base::wait_read, on_ready);
    }
  };
  descriptor.async_wait(asio::posix::descriptor_base::wait_read, on_ready);
  const auto producer = paced_producer();
  io.run_for(patience);
  EXPECT_EQ(seen, paced_entries);
}

}  // namespace
}  // namespace shmstream::test
