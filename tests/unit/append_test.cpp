#include <cstring>

#include "tests/support/checks.h"

namespace shmstream::test {
namespace {

class Append : public EitherStorageTest {};
ON_EITHER_STORAGE(Append);

std::uint64_t wall_ms() { return Id::at(wall_time()).ms; }

std::vector<Field> fields_of(const Entry& entry) {
  std::vector<Field> fields;
  for (const Field& field : entry) fields.push_back(field);
  return fields;
}

Reservation reserve_numbered(Producer& producer, std::uint64_t number, std::size_t size = 40) {
  Reservation reservation = producer.reserve(size);
  std::memcpy(reservation.bytes().data(), numbered(number, size).data(), size);
  return reservation;
}

TEST(Ids, AreParsedAndPrinted) {
  EXPECT_EQ(Id::parse("5-7"), (Id{5, 7}));
  EXPECT_EQ(Id::parse("5", 9), (Id{5, 9}));
  EXPECT_EQ(Id::parse(Id::max().str()), Id::max());
  EXPECT_EQ((Id{1, Id::max_part}.next()), (Id{2, 0}));
  EXPECT_EQ((Id{2, 0}.previous()), (Id{1, Id::max_part}));
  for (const char* text :
       {"", "-", "1-", "-1", "1-2-3", "a", "1.5", " 1", "18446744073709551616"}) {
    EXPECT_FALSE(Id::try_parse(text)) << text;
    EXPECT_REFUSED(Id::parse(text), invalid_argument, text, "is not an ID");
  }
}

TEST_P(Append, GeneratedIdsRiseAndCarryTheTrueMillisecond) {
  const Stream stream = open();
  Producer producer = stream.producer();
  Id previous;
  for (std::uint64_t number = 0; number < 5000; ++number) {
    const std::uint64_t before = wall_ms();
    const Id id = producer.append(numbered(number));
    ASSERT_TRUE(before <= id.ms && id.ms <= wall_ms()) << id;
    ASSERT_EQ(id, (id.ms == previous.ms ? previous.next() : Id{id.ms, 0}));
    previous = id;
  }
  EXPECT_EQ(stream.top_id(), previous);
  EXPECT_EQ(numbers_of(stream.range()), count_up(0, 5000));
}

TEST_P(Append, ChosenIdsMustRise) {
  const Stream stream = open();
  Producer one = stream.producer();
  Producer other = stream.producer();
  EXPECT_REFUSED(one.append("x", Id{0, 0}), id_too_small, "0-0");
  EXPECT_EQ(one.append("x", NewId::in_millisecond(0)), (Id{0, 1}));
  EXPECT_EQ(other.append("x", Id{5, 5}), (Id{5, 5}));
  EXPECT_REFUSED(one.append("x", Id{5, 4}), id_too_small, "5-4", "5-5");
  EXPECT_EQ(other.append("x", NewId::in_millisecond(5)), (Id{5, 6}));
  EXPECT_EQ(one.append("x", NewId::in_millisecond(5)), (Id{5, 7}));
  EXPECT_REFUSED(other.append("x", NewId::in_millisecond(4)), id_too_small, "4-*");
  EXPECT_EQ(one.append("x", Id{6, Id::max_part}), (Id{6, Id::max_part}));
  EXPECT_REFUSED(one.append("x", NewId::in_millisecond(6)), id_too_small, "6-*");
  EXPECT_EQ(ids_of(stream.range()), (Ids{{0, 1}, {5, 5}, {5, 6}, {5, 7}, {6, Id::max_part}}));
}

TEST_P(Append, GeneratedIdsFollowATopInTheFutureToTheVeryLast) {
  const Stream stream = open();
  Producer producer = stream.producer();
  producer.append("x", Id{Id::max_part - 1, Id::max_part - 1});
  EXPECT_EQ(producer.append("x"), (Id{Id::max_part - 1, Id::max_part}));
  EXPECT_EQ(producer.append("x"), (Id{Id::max_part, 0}));
  stream.set_top({Id::max().previous()});
  EXPECT_EQ(producer.append("x"), Id::max());
  EXPECT_REFUSED(producer.append("x"), id_exhausted, "last possible ID");
  EXPECT_EQ(ids_of(stream.reverse_range(Id::max(), Id::min(), 1)), Ids{Id::max()});
  Consumer consumer = stream.group("g").consumer("c");
  EXPECT_EQ(consumer.try_read(10).ack(), 4U);
}

TEST_P(Append, SetTopRaisesTheTopAndNeverLowersIt) {
  const Stream stream = open();
  stream.producer().append("x", Id{5, 0});
  stream.set_top({Id{9, 0}, 70, Id{7, 0}});
  const StreamInfo info = stream.info();
  EXPECT_EQ(info.top_id, (Id{9, 0}));
  EXPECT_EQ(info.entries_added, 70U);
  EXPECT_EQ(info.max_deleted_id, (Id{7, 0}));
  EXPECT_EQ(info.length, 1U);
  EXPECT_REFUSED(stream.set_top({Id{8, 0}}), id_too_small, "9-0");
  EXPECT_REFUSED(stream.set_top({Id{10, 0}, 0}), invalid_argument, "below its length");
  EXPECT_REFUSED(stream.set_top({Id{10, 0}, {}, Id{11, 0}}), invalid_argument, "deleted ID");
  EXPECT_EQ(stream.top_id(), (Id{9, 0}));
}

TEST_P(Append, FieldsKeepTheirOrderRepeatsAndBytes) {
  const Stream stream = open();
  const Texts values{"", std::string("\0\xFF\n", 3), std::string(254, 'a'), std::string(255, 'b'),
                     std::string(70'000, 'c')};
  Producer producer = stream.producer();
  for (const std::string& value : values) {
    const std::vector<Field> fields{{"k", value}, {value, "v"}, {"k", "again"}, {"", ""}};
    const Id id = producer.append(fields);
    const Batch batch = stream.range(id, id);
    ASSERT_EQ(batch.size(), 1U);
    EXPECT_TRUE(fields_of(batch[0]) == fields) << value.size();
    EXPECT_EQ(batch[0].size(), 4U);
    EXPECT_TRUE(batch[0]["k"] == value);
    EXPECT_FALSE(batch[0].find("missing"));
  }
  EXPECT_REFUSED(producer.append(std::vector<Field>{}), invalid_argument, "at least one field");
}

TEST_P(Append, PlainBytesAreTheFieldDataAndAreAligned) {
  const Stream stream = open();
  Producer producer = stream.producer();
  producer.append("");
  producer.append("abc");
  producer.append({{"data", "same"}});
  Reader reader = stream.reader();
  const Batch batch = reader.try_read(10);
  ASSERT_EQ(batch.size(), 3U);
  EXPECT_TRUE((fields_of(batch[0]) == std::vector<Field>{{"data", ""}}));
  EXPECT_EQ(batch[1]["data"], "abc");
  EXPECT_EQ(batch[2].data(), "same");
  for (const Entry& entry : batch) {
    EXPECT_TRUE(entry.plain());
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(entry.data().data()) % 8, 0U);
  }
}

TEST_P(Append, EverySizeAroundASegmentComesBackWhole) {
  const Stream stream = open({.retain = Retain::consumed});
  const StreamInfo info = stream.info();
  Producer producer = stream.producer();
  Consumer consumer = stream.group("g").consumer("c");
  for (const std::uint64_t edge : {std::uint64_t{48}, info.max_atomic_batch, info.segment_size}) {
    for (std::size_t size = edge - 42; size < edge + 24; ++size) {
      producer.append(numbered(size, size));
      reserve_numbered(producer, size, size).commit();
      producer.append_once(numbered(size, size), {"p"});
      for (int form = 0; form < 3; ++form) {
        Batch batch = consumer.try_read(1);
        ASSERT_EQ(numbers_of(batch), Numbers{size});
        ASSERT_EQ(batch[0].data().size(), size);
        batch.ack();
      }
    }
  }
}

TEST_P(Append, EntriesOf16MibLapAStreamOfTheDefaultSize) {
  const Stream stream = sandbox.open("s", {.storage = storage(), .retain = Retain::consumed});
  Producer producer = stream.producer();
  Consumer consumer = stream.group("g").consumer("c");
  // A large entry is read as a copy, so keeping its batch must not keep its room.
  std::vector<Batch> kept;
  for (std::uint64_t number = 0; number < 3; ++number) {
    const std::string entry = numbered(number, 16 * mib);
    ASSERT_TRUE(producer.try_append(entry, {}, durable() ? patience : 0s)) << number;
    kept.push_back(consumer.try_read(10));
    ASSERT_EQ(kept.back().ack(), 1U);
    EXPECT_TRUE(kept.back()[0].data() == entry);
  }
  EXPECT_EQ(numbers_of(kept.front()), Numbers{0});
}

TEST_P(Append, ABatchOfAnySizeLandsInOrderWithItsIds) {
  const Stream stream = open();
  Producer producer = stream.producer();
  Texts texts;
  for (std::uint64_t number = 0; number < 2000; ++number) {
    texts.push_back(numbered(number, number % 500 == 7 ? 9000 : 10 + number % 90));
  }
  const std::vector<Payload> payloads(texts.begin(), texts.end());
  Ids ids(payloads.size());
  const Id last = producer.append_batch(payloads, ids);
  EXPECT_EQ(last, ids.back());
  EXPECT_EQ(ids_of(stream.range()), ids);
  EXPECT_EQ(numbers_of(stream.range()), count_up(0, 2000));
  EXPECT_EQ(producer.try_append_batch({}), 0U);
}

TEST_P(Append, ABatchWithABadEntryAppendsNothing) {
  const Stream stream = open();
  Producer producer = stream.producer();
  const std::string huge(stream.info().max_entry_size + 1, 'x');
  const std::vector<Field> no_fields;
  Ids too_few(1);
  EXPECT_REFUSED(producer.append_batch(std::array<Payload, 2>{"a", huge}), limit, "over its limit");
  EXPECT_REFUSED(producer.append_batch(std::array<Payload, 2>{"a", no_fields}), invalid_argument,
                 "at least one field");
  EXPECT_REFUSED(producer.append_batch(std::array<Payload, 2>{"a", "b"}, too_few), invalid_argument,
                 "room for their IDs");
  EXPECT_EQ(stream.length(), 0U);
}

TEST_P(Append, AReservationTakesItsPlaceWhenItIsCommitted) {
  const Stream stream = open();
  Producer producer = stream.producer();
  Reservation reservation = reserve_numbered(producer, 1);
  EXPECT_REFUSED(producer.append("x"), invalid_argument, "open reservation");
  EXPECT_REFUSED(producer.reserve(1), invalid_argument, "open reservation");
  const Id earlier = append_numbered(stream, 0, 1)[0];
  EXPECT_REFUSED(reservation.commit(41), invalid_argument, "41", "40");
  EXPECT_REFUSED(reservation.commit(40, earlier), id_too_small, earlier.str());
  EXPECT_GT(reservation.commit(10), earlier);
  EXPECT_REFUSED(reservation.commit(), invalid_argument, "committed already");
  (void)reserve_numbered(producer, 99);
  producer.append(numbered(2));
  const Batch batch = stream.range();
  EXPECT_EQ(numbers_of(batch), count_up(0, 3));
  EXPECT_EQ(batch[1].data().size(), 10U);
}

TEST_P(Append, AReservationSurvivesBeingLapped) {
  const Stream stream = open({.retain = Retain::latest});
  Producer producer = stream.producer();
  Reservation reservation = reserve_numbered(producer, 3000, 500);
  append_numbered(stream, 0, 3000, 500);
  reservation.commit();
  const Numbers left = numbers_of(stream.range());
  EXPECT_GT(left.front(), 0U);
  EXPECT_EQ(left, count_up(left.front(), 3001));
}

}  // namespace
}  // namespace shmstream::test
