// The parts of the method that a figure's truth rests on.

#include "harness/comparison.h"
#include "harness/metrics.h"
#include "harness/payload.h"

#include <gmock/gmock.h>

#include <array>
#include <stdexcept>

namespace shmbench {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

Tally tally_of(const Deck& deck, std::initializer_list<std::uint64_t> entries) {
  Tally tally;
  for (const std::uint64_t entry : entries) tally.add(deck.deal(entry, 1).front().bytes());
  return tally;
}

TEST(BenchTally, NoticesAChangeInAnyByte) {
  for (std::size_t size = 1; size < 150; ++size) {
    const std::string entry(size, 'a');
    Tally sent;
    sent.add(entry);
    for (std::size_t at = 0; at < size; ++at) {
      std::string damaged = entry;
      damaged[at] = 'b';
      Tally received;
      received.add(damaged);
      ASSERT_NE(received.checksum(), sent.checksum()) << "byte " << at << " of " << size;
    }
  }
}

TEST(BenchTally, NoticesLostAndRepeatedEntries) {
  const Deck deck(64, 0);
  const Tally sent = deck.tally(0, 3);
  EXPECT_NO_THROW(tally_of(deck, {0, 1, 2}).expect(sent));
  EXPECT_THAT(
      [&] {
        tally_of(deck, {0, 2}).expect(sent);
      },
      ThrowsMessage<std::runtime_error>(HasSubstr("3 entries were sent but 2")));
  EXPECT_THAT(
      [&] {
        tally_of(deck, {0, 1, 1}).expect(sent);
      },
      ThrowsMessage<std::runtime_error>(HasSubstr("checksum")));
}

TEST(BenchHistogram, GivesPercentilesAndTheMaximum) {
  const auto histogram = std::make_unique<Histogram>();
  for (int sample = 1; sample <= 1000; ++sample) {
    histogram->record(Nanos{sample <= 900 ? sample : sample * 1000});
  }
  const Metrics metrics = histogram->percentiles();
  EXPECT_EQ(metrics.at(0).value, 500);
  EXPECT_NEAR(metrics.at(1).value, 990'000, 990'000 * 0.002);
  EXPECT_NEAR(metrics.at(2).value, 999'000, 999'000 * 0.002);
  EXPECT_EQ(histogram->max().value, 1'000'000);
}

TEST(BenchComparison, InterleavesAndDropsRunsWhoseProbesDisagree) {
  double runs = 0;
  const auto run = [&] { return Metrics{{"order", ++runs}}; };
  // Two probes for each run. Both of b's turns are dropped, so it gets a third.
  const std::array probes{"near", "near", "near", "far",  "far",
                          "far",  "far",  "near", "near", "near"};
  std::size_t next = 0;
  const auto results = compare({{"a", run}, {"b", run}}, 2, [&] { return probes.at(next++); });
  EXPECT_THAT(results, ElementsAre(FieldsAre("a", "near", "order", ElementsAre(1)),
                                   FieldsAre("b", "near", "order", ElementsAre(5)),
                                   FieldsAre("a", "far", "order", ElementsAre(3))));
}

}  // namespace
}  // namespace shmbench
