#include <poll.h>

#include <array>
#include <cstring>
#include <thread>

#include "tests/c/fixture.h"

namespace shmstream::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST_F(CApi, IdsGoToTextAndBack) {
  shmstream_id id{};
  ASSERT_OK(shmstream_id_parse("18446744073709551615-18446744073709551615", &id));
  EXPECT_EQ(text_of(id), Id::max().str());
  EXPECT_EQ(shmstream_id_parse("1-x", &id), SHMSTREAM_INVALID_ARGUMENT);
  EXPECT_THAT(shmstream_error_message(), HasSubstr("1-x"));
  EXPECT_EQ(shmstream_version(), version());
}

TEST_F(CApi, SharesEntriesWithCxx) {
  open(options());
  const std::array fields{shmstream_field{shmstream_text("a"), {"x\0y", 3}},
                          shmstream_field{shmstream_text("a"), shmstream_text("again")}};
  shmstream_id id{};
  ASSERT_OK(shmstream_append_fields(producer, fields.data(), fields.size(), &id));
  const Stream same = sandbox.open("orders");
  EXPECT_EQ(same.range().front().id().str(), text_of(id));
  same.producer().append("from C++");

  ASSERT_OK(shmstream_range(stream, nullptr, nullptr, SIZE_MAX, batch));
  EXPECT_THAT(batch_data(), ElementsAre("", "from C++"));
  const shmstream_entry* entry = shmstream_batch_entry(batch, 0);
  EXPECT_EQ(text_of(shmstream_entry_id(entry)), text_of(id));
  shmstream_bytes value{};
  ASSERT_TRUE(shmstream_entry_find(entry, "a", &value));
  EXPECT_EQ(text_of(value), std::string("x\0y", 3));
  EXPECT_FALSE(shmstream_entry_find(entry, "b", &value));

  std::array<shmstream_field, 2> read{};
  EXPECT_EQ(shmstream_entry_fields(entry, read.data(), 1), 2U);
  EXPECT_EQ(read[1].name.data, nullptr);
  EXPECT_EQ(shmstream_entry_fields(entry, read.data(), 2), 2U);
  EXPECT_EQ(text_of(read[1].value), "again");
}

TEST_F(CApi, AppendsAMixedBatch) {
  open(options());
  const shmstream_field field{shmstream_text("data"), shmstream_text("two")};
  const std::array payloads{plain("one"), shmstream_payload{{}, &field, 1}, shmstream_payload{}};
  std::array<shmstream_id, 3> ids{};
  std::size_t appended = 0;
  ASSERT_OK(shmstream_append_batch(producer, payloads.data(), 3, ids.data(), &appended));
  EXPECT_EQ(appended, 3U);
  ASSERT_OK(shmstream_reverse_range(stream, &ids[2], &ids[1], 10, batch));
  EXPECT_THAT(batch_data(), ElementsAre("", "two"));

  std::array<shmstream_id, 3> read_ids{};
  std::array<shmstream_bytes, 3> data{};
  EXPECT_EQ(shmstream_batch_data(batch, nullptr, data.data(), 1), 1U);
  EXPECT_EQ(data[1].data, nullptr);
  EXPECT_EQ(shmstream_batch_data(batch, read_ids.data(), data.data(), 3), 2U);
  EXPECT_EQ(text_of(read_ids[1]), text_of(ids[1]));
  EXPECT_EQ(text_of(data[1]), "two");
}

TEST_F(CApi, EachEntryOfABatchHasItsOwnFields) {
  open(options());
  const std::array fields{shmstream_field{shmstream_text("data"), shmstream_text("one")},
                          shmstream_field{shmstream_text("more"), {}},
                          shmstream_field{shmstream_text("data"), shmstream_text("three")}};
  std::array payloads{shmstream_payload{{}, fields.data(), 2}, plain("two"),
                      shmstream_payload{{}, &fields[2], 1}};
  ASSERT_OK(shmstream_append_batch(producer, payloads.data(), 3, nullptr, nullptr));
  payloads[2].field_count = SIZE_MAX;
  EXPECT_EQ(shmstream_append_batch(producer, payloads.data(), 3, nullptr, nullptr),
            SHMSTREAM_INVALID_ARGUMENT);
  ASSERT_OK(shmstream_range(stream, nullptr, nullptr, 10, batch));
  EXPECT_THAT(batch_data(), ElementsAre("one", "two", "three"));
}

TEST_F(CApi, TakesExplicitIdsAndKeys) {
  open(options());
  const shmstream_id exact{5, 1};
  shmstream_id id{};
  ASSERT_OK(shmstream_try_append(producer, plain("x"), &exact, 0, &id));
  EXPECT_EQ(text_of(id), "5-1");
  EXPECT_EQ(shmstream_try_append(producer, plain("x"), &exact, 0, &id), SHMSTREAM_ID_TOO_SMALL);

  for (const bool repeat : {false, true}) {
    bool duplicate = !repeat;
    ASSERT_OK(
        shmstream_append_once(producer, plain("y"), "p", shmstream_text("k"), &id, &duplicate));
    EXPECT_EQ(duplicate, repeat);
  }
  shmstream_id top{};
  ASSERT_OK(shmstream_top_id(stream, &top));
  EXPECT_EQ(text_of(top), text_of(id));
  EXPECT_EQ(length(), 2U);
}

TEST_F(CApi, CommitsOrCancelsAReservation) {
  open(options());
  void* room = nullptr;
  ASSERT_OK(shmstream_reserve(producer, 100, &room));
  shmstream_cancel(producer);
  EXPECT_EQ(shmstream_commit(producer, 1, nullptr), SHMSTREAM_INVALID_ARGUMENT);

  ASSERT_OK(shmstream_reserve(producer, 100, &room));
  std::memset(room, 'z', 4);
  EXPECT_EQ(shmstream_commit(producer, 101, nullptr), SHMSTREAM_INVALID_ARGUMENT);
  ASSERT_OK(shmstream_commit(producer, 4, nullptr));
  ASSERT_OK(shmstream_range(stream, nullptr, nullptr, 10, batch));
  EXPECT_THAT(batch_data(), ElementsAre("zzzz"));
  ASSERT_OK(shmstream_reserve(producer, 8, &room));  // Closing the producer drops this one.
}

TEST_F(CApi, ErasesTrimsAndSyncs) {
  open(options());
  const std::array ids{append("a"), append("b"), append("c"), append("d"), append("e")};
  ASSERT_OK(shmstream_erase(stream, ids[4]));
  EXPECT_EQ(shmstream_erase(stream, ids[4]), SHMSTREAM_NOT_FOUND);
  std::uint64_t removed = 0;
  ASSERT_OK(shmstream_trim_below(stream, ids[1], &removed));
  EXPECT_EQ(removed, 1U);
  ASSERT_OK(shmstream_trim_to(stream, 1, &removed));
  EXPECT_EQ(removed, 2U);
  ASSERT_OK(shmstream_wait_durable(stream, ids[3], SHMSTREAM_FOREVER));
  ASSERT_OK(shmstream_sync(stream, SHMSTREAM_FOREVER));
  EXPECT_GE(sandbox.open("orders").durable_id(), (Id{ids[3].ms, ids[3].seq}));
}

TEST_F(CApi, AFullStreamSaysHowMuchOfABatchLanded) {
  open(small(SHMSTREAM_RETAIN_ALL));
  const std::string kilobyte(1024, 'k');
  const std::vector payloads(2000, plain(kilobyte.c_str()));
  std::size_t appended = 0;
  EXPECT_EQ(shmstream_append_batch(producer, payloads.data(), payloads.size(), nullptr, &appended),
            SHMSTREAM_FULL);
  EXPECT_THAT(shmstream_error_message(), HasSubstr("retains all"));
  EXPECT_GT(appended, 0U);
  EXPECT_EQ(appended, length());
}

TEST_F(CApi, AnOvertakenReaderLearnsTheCount) {
  open(small(SHMSTREAM_RETAIN_LATEST));
  append("first");
  ASSERT_OK(shmstream_reader_open(stream, SHMSTREAM_FROM_END, nullptr, &source));
  for (int i = 0; i < 3000; ++i) append(std::string(1024, 'k'));
  ASSERT_EQ(shmstream_read(source, 10, 0, batch), SHMSTREAM_GAP);
  std::uint64_t seen = shmstream_batch_missed(batch);
  while (shmstream_read(source, 100, 0, batch) == SHMSTREAM_OK) seen += shmstream_batch_size(batch);
  EXPECT_EQ(seen, 3000U);
}

TEST_F(CApi, WaitsByDescriptorAndOnSeveralSources) {
  open(options());
  const shmstream_id first = append("old");
  ASSERT_OK(shmstream_reader_open(stream, &first, nullptr, &source));
  pollfd watched{-1, POLLIN, 0};
  ASSERT_OK(shmstream_source_fd(source, &watched.fd));
  EXPECT_EQ(shmstream_read(source, 10, 0, batch), SHMSTREAM_TIMEOUT);
  EXPECT_EQ(shmstream_wait_any(&source, 1, SHMSTREAM_MS(1), nullptr), SHMSTREAM_TIMEOUT);

  append("new");
  EXPECT_EQ(poll(&watched, 1, 60'000), 1);
  std::size_t index = 9;
  ASSERT_OK(shmstream_wait_any(&source, 1, SHMSTREAM_FOREVER, &index));
  EXPECT_EQ(index, 0U);
  ASSERT_OK(shmstream_read(source, 10, 0, batch));
  EXPECT_THAT(batch_data(), ElementsAre("new"));
}

TEST_F(CApi, RefusesBadArguments) {
  shmstream_options with = options();
  with.retain = 7;
  EXPECT_EQ(shmstream_open("orders", &with, &stream), SHMSTREAM_INVALID_ARGUMENT);
  EXPECT_THAT(shmstream_error_message(), HasSubstr("retain"));
  with = options();
  with.create = SHMSTREAM_CREATE_NEVER;
  EXPECT_EQ(shmstream_open("orders", &with, &stream), SHMSTREAM_NOT_FOUND);
  EXPECT_EQ(shmstream_open(nullptr, &with, &stream), SHMSTREAM_INVALID_ARGUMENT);
  EXPECT_EQ(shmstream_remove("orders", &with), SHMSTREAM_NOT_FOUND);
  EXPECT_EQ(shmstream_producer_open(stream, &producer), SHMSTREAM_INVALID_ARGUMENT);
  EXPECT_EQ(shmstream_append(producer, "x", 1, nullptr), SHMSTREAM_INVALID_ARGUMENT);

  open(options());
  EXPECT_EQ(shmstream_append(producer, nullptr, 1, nullptr), SHMSTREAM_INVALID_ARGUMENT);
  EXPECT_EQ(shmstream_append(producer, "x", SIZE_MAX, nullptr), SHMSTREAM_INVALID_ARGUMENT);
  EXPECT_EQ(shmstream_read(nullptr, 1, 0, batch), SHMSTREAM_INVALID_ARGUMENT);
  EXPECT_EQ(shmstream_wait_any(&source, 1000, 0, nullptr), SHMSTREAM_LIMIT);
  EXPECT_EQ(length(), 0U);

  ASSERT_OK(shmstream_remove("orders", &with));
  EXPECT_EQ(shmstream_append(producer, "x", 1, nullptr), SHMSTREAM_GONE);
}

TEST_F(CApi, EachThreadHasItsOwnMessage) {
  EXPECT_EQ(shmstream_id_parse("mine", nullptr), SHMSTREAM_INVALID_ARGUMENT);
  std::thread{[] {
    EXPECT_EQ(shmstream_id_parse("theirs", nullptr), SHMSTREAM_INVALID_ARGUMENT);
  }}.join();
  EXPECT_THAT(shmstream_error_message(), HasSubstr("mine"));
}

}  // namespace
}  // namespace shmstream::test
