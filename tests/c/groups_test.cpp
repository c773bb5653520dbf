#include <utility>

#include "tests/c/fixture.h"

namespace shmstream::test {
namespace {

class CGroups : public CApi {
 protected:
  void SetUp() override {
    open(options());
    ASSERT_OK(shmstream_group_open(stream, "billing", &group));
    ASSERT_OK(shmstream_consumer_open(group, "c1", nullptr, &source));
  }

  [[nodiscard]] shmstream_group_info info() const {
    shmstream_group_info result{};
    EXPECT_EQ(shmstream_group_get_info(group, &result), SHMSTREAM_OK);
    return result;
  }
};

TEST_F(CGroups, EntriesStayPendingUntilAcked) {
  append("a");
  const shmstream_id last = append("b");
  EXPECT_EQ(info().lag, 2U);
  ASSERT_OK(shmstream_read(source, 10, SHMSTREAM_FOREVER, batch));
  EXPECT_THAT(batch_data(), testing::ElementsAre("a", "b"));
  EXPECT_EQ(info().pending, 2U);
  EXPECT_EQ(text_of(info().last_delivered_id), text_of(last));

  std::size_t count = 0;
  ASSERT_OK(shmstream_batch_extend(batch, &count));
  EXPECT_EQ(count, 2U);
  ASSERT_OK(shmstream_ack(source, last));
  EXPECT_EQ(shmstream_ack(source, last), SHMSTREAM_NOT_FOUND);
  ASSERT_OK(shmstream_batch_ack(batch, &count));
  EXPECT_EQ(count, 1U);
  EXPECT_EQ(info().pending, 0U);
}

TEST_F(CGroups, ANackedEntryComesAgainUntilItIsADeadLetter) {
  ASSERT_OK(shmstream_group_configure(group, 0, 2));
  const shmstream_id id = append("poison");
  ASSERT_OK(shmstream_read(source, 10, SHMSTREAM_FOREVER, batch));
  ASSERT_OK(shmstream_extend(source, id));
  ASSERT_OK(shmstream_nack(source, id, 0));
  ASSERT_OK(shmstream_read(source, 10, SHMSTREAM_FOREVER, batch));
  EXPECT_EQ(shmstream_entry_deliveries(shmstream_batch_entry(batch, 0)), 2U);
  EXPECT_FALSE(shmstream_entry_deleted(shmstream_batch_entry(batch, 0)));
  ASSERT_OK(shmstream_batch_nack(batch, 0, nullptr));
  EXPECT_EQ(shmstream_read(source, 10, 0, batch), SHMSTREAM_TIMEOUT);
  EXPECT_EQ(info().dead_lettered, 1U);
}

TEST_F(CGroups, ABatchOutlivesItsConsumer) {
  append("kept");
  ASSERT_OK(shmstream_read(source, 10, SHMSTREAM_FOREVER, batch));
  shmstream_source_close(std::exchange(source, nullptr));
  EXPECT_THAT(batch_data(), testing::ElementsAre("kept"));
  shmstream_batch_release(batch);
  EXPECT_EQ(shmstream_batch_size(batch), 0U);

  ASSERT_OK(shmstream_consumer_open(group, "c2", nullptr, &source));
  ASSERT_OK(shmstream_read(source, 10, SHMSTREAM_FOREVER, batch));
  EXPECT_THAT(batch_data(), testing::ElementsAre("kept"));
}

TEST_F(CGroups, NamesAreExclusive) {
  shmstream_source* twin = source;
  EXPECT_EQ(shmstream_consumer_open(group, "c1", nullptr, &twin), SHMSTREAM_BUSY);
  EXPECT_EQ(twin, nullptr);
  shmstream_group* again = nullptr;
  EXPECT_EQ(shmstream_group_create(stream, "billing", SHMSTREAM_FROM_END, &again),
            SHMSTREAM_EXISTS);

  ASSERT_OK(shmstream_group_destroy(stream, "billing"));
  EXPECT_EQ(shmstream_group_destroy(stream, "billing"), SHMSTREAM_NO_GROUP);
  EXPECT_EQ(shmstream_read(source, 1, 0, batch), SHMSTREAM_NO_GROUP);
}

TEST_F(CGroups, AReaderCannotAck) {
  const shmstream_id id = append("a");
  shmstream_source_close(source);
  ASSERT_OK(shmstream_reader_open(stream, SHMSTREAM_FROM_START, nullptr, &source));
  ASSERT_OK(shmstream_read(source, 10, SHMSTREAM_FOREVER, batch));
  EXPECT_EQ(shmstream_batch_ack(batch, nullptr), SHMSTREAM_INVALID_ARGUMENT);
  EXPECT_EQ(shmstream_ack(source, id), SHMSTREAM_INVALID_ARGUMENT);
}

}  // namespace
}  // namespace shmstream::test
