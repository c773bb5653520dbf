#pragma once

#include <gtest/gtest.h>
#include <shmstream/shmstream.h>

#include <chrono>
#include <functional>
#include <initializer_list>
#include <ostream>
#include <string>
#include <thread>
#include <vector>

#include "tests/support/numbered.h"
#include "tests/support/patience.h"
#include "tests/support/sandbox.h"

namespace shmstream {

inline std::ostream& operator<<(std::ostream& out, Storage storage) {
  return out << to_string(storage);
}

namespace test {

using Ids = std::vector<Id>;
using Numbers = std::vector<std::uint64_t>;
using Texts = std::vector<std::string>;

/// Whether `call` throws an Error with this code, and with each of `words` in its message.
inline ::testing::AssertionResult refused(Errc code, std::initializer_list<std::string_view> words,
                                          const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    const std::string_view message = error.what();
    bool matches = error.code() == code;
    for (const std::string_view word : words) {
      matches = matches && message.find(word) != std::string_view::npos;
    }
    return ::testing::AssertionResult(matches) << to_string(error.code()) << ": " << message;
  }
  return ::testing::AssertionFailure() << "it was not refused";
}

/// EXPECT_REFUSED(call, limit, "words", "of the message")
#define EXPECT_REFUSED(call, code, ...) \
  EXPECT_TRUE(::shmstream::test::refused(Errc::code, {__VA_ARGS__}, [&] { (void)(call); }))

inline Time wall_time() { return std::chrono::floor<Millis>(std::chrono::system_clock::now()); }

/// One, or for another run `--gtest_random_seed=N`.
inline std::uint64_t model_seed() { return std::max(GTEST_FLAG_GET(random_seed), 1); }

/// The numbers of a batch of numbered() entries, each checked to be whole.
inline Numbers numbers_of(const Batch& batch) {
  Numbers numbers;
  for (const Entry& entry : batch) {
    numbers.push_back(std::strtoull(std::string{entry.data().substr(0, 20)}.c_str(), nullptr, 10));
    EXPECT_TRUE(entry.data() == numbered(numbers.back(), entry.data().size())) << entry.id();
  }
  return numbers;
}

/// From `first` up to `end`.
inline Numbers count_up(std::uint64_t first, std::uint64_t end) {
  Numbers numbers;
  while (first < end) numbers.push_back(first++);
  return numbers;
}

inline Ids append_numbered(Producer& producer, std::uint64_t first, std::uint64_t end,
                           std::size_t size = 40) {
  Ids ids;
  while (first < end) ids.push_back(producer.append(numbered(first++, size)));
  return ids;
}

inline Ids append_numbered(const Stream& stream, std::uint64_t first, std::uint64_t end,
                           std::size_t size = 40) {
  Producer producer = stream.producer();
  return append_numbered(producer, first, end, size);
}

/// Appends numbered entries from zero until there is no room, and returns how many fitted.
inline std::uint64_t fill(Producer& producer, std::size_t size = 40) {
  std::uint64_t count = 0;
  while (producer.try_append(numbered(count, size))) ++count;
  return count;
}

/// The numbers of all that can be read now. It acks nothing.
inline Numbers drain(Source& source) {
  Numbers numbers;
  while (const Batch batch = source.try_read(1000)) {
    for (const std::uint64_t number : numbers_of(batch)) numbers.push_back(number);
  }
  return numbers;
}

inline Ids ids_of(const Batch& batch) {
  Ids ids;
  for (const Entry& entry : batch) ids.push_back(entry.id());
  return ids;
}

inline void expect_sound(const Stream& stream) {
  for (const Problem& problem : stream.verify().problems) ADD_FAILURE() << problem.message;
}

/// Streams of the least size, so that segments are tiny. Each that is left at the end is verified.
class StreamTest : public ::testing::Test {
 protected:
  [[nodiscard]] virtual Storage storage() const { return Storage::memory; }

  [[nodiscard]] Stream open(Options options = {}, std::string_view name = "s") const {
    options.storage = options.storage.value_or(storage());
    options.memory = options.memory.value_or(limits::min_memory);
    return sandbox.open(name, options);
  }

  void TearDown() override {
    for (const std::string& name : Stream::list(sandbox.location())) {
      expect_sound(sandbox.open(name));
    }
  }

  Sandbox sandbox;
};

/// The same, once in memory and once durable. Instantiate it with ON_EITHER_STORAGE.
class EitherStorageTest : public StreamTest, public ::testing::WithParamInterface<Storage> {
 protected:
  [[nodiscard]] Storage storage() const override { return GetParam(); }
  [[nodiscard]] static bool durable() { return GetParam() == Storage::durable; }
};

#define ON_EITHER_STORAGE(suite)                                                                 \
  INSTANTIATE_TEST_SUITE_P(Storage, suite, ::testing::Values(Storage::memory, Storage::durable), \
                           ::testing::PrintToStringParamName())

}  // namespace test
}  // namespace shmstream
