#include <gmock/gmock.h>

#include <iostream>

#include "engine/store/block_format.h"
#include "tests/durability/site.h"

namespace shmstream::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;

Contents drained(Source&& source) {
  Contents contents;
  read_and_note(source, contents);
  return contents;
}

/// Three log files of three blocks of two entries, and a group that has read none.
class Damage : public testing::Test {
 protected:
  static constexpr std::size_t blocks_per_file = 3;

  Damage() {
    const Site site;
    for (int life = 0; life < 3; ++life) {
      {
        const Stream stream = site.open(smallest);
        (void)stream.group("g");
        stream.sync(patience);
        if (life == 0) early_state_ = read_file(files_in(site.directory(), "state-").back());
        for (std::size_t block = 0; block < blocks_per_file; ++block) append_block(stream);
      }
      site.lose_region();
    }
    files_ = files_of(site.directory());
    for (const auto& path : files_in(site.directory(), "log-")) logs_.push_back(path.filename());
    state_ = files_in(site.directory(), "state-").back().filename();
  }

  void append_block(const Stream& stream) {
    const std::array payloads{numbered(written_.size(), 10), numbered(written_.size() + 1, 10)};
    std::array<Id, 2> ids;
    stream.producer().append_batch(std::array<Payload, 2>{payloads[0], payloads[1]}, ids);
    for (std::size_t i = 0; i < ids.size(); ++i) written_[ids[i]] = payloads[i];
    ASSERT_TRUE(stream.wait_durable(ids.back(), patience));
  }

  [[nodiscard]] Files flipped(const std::string& name, std::size_t byte) const {
    Files files = files_;
    files[name][byte] = static_cast<char>(files[name][byte] ^ (1 << (byte % 8)));
    return files;
  }

  /// Checks that the damage is in `name` and is all that is lost. Returns the rest.
  Contents expect_reported(const Site& site, const std::string& name) const {
    const Stream stream = site.open();
    const Report report = stream.verify();
    if (report.problems.empty()) {
      EXPECT_EQ(contents_of(stream.range()), written_);
      return written_;
    }
    EXPECT_EQ(report.problems.size(), 1);
    const Problem& problem = report.problems[0];
    const auto names_it =
        AllOf(HasSubstr(name), HasSubstr(problem.after.str()), HasSubstr(problem.through.str()));
    EXPECT_EQ(problem.file, site.directory() / name);
    EXPECT_THAT(problem.message, names_it);

    Contents rest(written_.begin(), written_.upper_bound(problem.after));
    const Contents later(written_.upper_bound(problem.through), written_.end());
    EXPECT_EQ(problem.entries, written_.size() - rest.size() - later.size());
    EXPECT_EQ(contents_of(stream.range(Id::min(), problem.after)), rest);
    EXPECT_EQ(contents_of(stream.range(problem.through.next())), later);
    if (!rest.empty()) {
      EXPECT_EQ(stream.range(std::next(rest.rbegin())->first, problem.after, 5).size(), 2);
    }
    Contents seen;
    Reader reader = stream.reader();
    const Error error = error_of([&] { read_and_note(reader, seen); }).value();
    EXPECT_EQ(error.code(), Errc::damaged);
    EXPECT_THAT(error.what(), names_it);
    EXPECT_EQ(seen, rest);
    rest.insert(later.begin(), later.end());
    return rest;
  }

  static void expect_repaired(const Site& site, const std::string& name, const Contents& rest) {
    const Files before = files_of(site.directory());
    const Report report = site.repair();
    ASSERT_EQ(report.problems.size(), 1);
    EXPECT_EQ(report.problems[0].file, site.directory() / name);
    if (before.contains(name)) {
      EXPECT_EQ(read_file(files_in(site.directory(), "damaged-" + name).at(0)), before.at(name));
    }
    site.lose_region();
    const Stream stream = site.open();
    EXPECT_THAT(stream.verify().problems, IsEmpty());
    EXPECT_EQ(stream.length(), rest.size());
    EXPECT_EQ(contents_of(stream.reverse_range()), rest);
    EXPECT_EQ(drained(stream.group("g").consumer("c")), rest);
  }

  Contents written_;
  Files files_;
  std::vector<std::string> logs_;
  std::string state_;
  /// From before the first entry.
  std::string early_state_;
};

TEST_F(Damage, AFlippedBitInALogFileCostsOneBlock) {
  std::size_t flips = 0;
  for (const std::string& name : logs_) {
    std::size_t harmless = 0;
    for (std::size_t byte = 0; byte < files_[name].size() && !HasFailure(); ++byte, ++flips) {
      SCOPED_TRACE(name + ", byte " + std::to_string(byte));
      const Site site(flipped(name, byte));
      const Contents rest = expect_reported(site, name);
      if (rest == written_) {
        ++harmless;
        continue;
      }
      EXPECT_EQ(rest.size(), written_.size() - 2);
      if (byte % 16 == 0) expect_repaired(site, name, rest);
    }
    EXPECT_LT(harmless, 8 * blocks_per_file) << "only padding may go unchecked";
  }
  std::cout << flips << " damaged bytes\n";
}

TEST_F(Damage, AFlippedBitInTheStateFileCostsNothing) {
  for (std::size_t byte = 0; byte < files_[state_].size() && !HasFailure(); ++byte) {
    SCOPED_TRACE(byte);
    const Site site(flipped(state_, byte));
    {
      const Stream stream = site.open();
      EXPECT_EQ(stream.verify().problems.at(0).file, site.directory() / state_);
      EXPECT_EQ(contents_of(stream.range()), written_);
      EXPECT_TRUE(stream.find_group("g"));
    }
    if (byte % 64 == 0) expect_repaired(site, state_, written_);
  }
  std::cout << files_[state_].size() << " damaged bytes\n";
}

// After a crash. Only the very last sync's blocks cannot be told from a torn write.
TEST_F(Damage, AFlippedBitInEntriesNewerThanTheStateIsNoTornWrite) {
  files_[state_] = early_state_;
  std::size_t flips = 0;
  for (const std::string& name : logs_) {
    const std::size_t end = name == logs_.back() ? files_[name].rfind("shmB") : files_[name].size();
    for (std::size_t byte = 0; byte < end && !HasFailure(); byte += 5, ++flips) {
      SCOPED_TRACE(name + ", byte " + std::to_string(byte));
      EXPECT_GE(expect_reported(Site(flipped(name, byte)), name).size(), written_.size() - 2);
    }
  }
  std::cout << flips << " damaged bytes\n";
}

TEST_F(Damage, AMissingOrTruncatedLogFile) {
  for (const std::string& name : logs_) {
    for (const std::size_t size : {std::size_t{0}, std::size_t{50}, files_[name].size() / 2,
                                   files_[name].size() - 9, std::string::npos}) {
      SCOPED_TRACE(name + ", size " + std::to_string(size));
      Files files = files_;
      files[name] = files[name].substr(0, size);
      if (size == std::string::npos) files.erase(name);
      const Site site(files);
      const Contents rest = expect_reported(site, name);
      EXPECT_GE(rest.size(), written_.size() - 2 * blocks_per_file);
      expect_repaired(site, name, rest);
    }
  }
}

TEST_F(Damage, AnotherStreamsFileIsNotTakenForItsOwn) {
  const Site other;
  Contents foreign;
  append_and_note(other.open(smallest), 6, 10, foreign);
  files_[logs_[0]] = read_file(files_in(other.directory(), "log-").at(0));
  EXPECT_EQ(expect_reported(Site(files_), logs_[0]).size(), written_.size() - 6);
}

TEST_F(Damage, ALostStateFileIsAnErrorUntilRepairKeepsTheEntries) {
  for (const bool missing : {false, true}) {
    Files files = files_;
    files[state_].resize(100);
    if (missing) files.erase(state_);
    const Site site(files);
    const Error error = error_of([&] { (void)site.open(); }).value();
    EXPECT_EQ(error.code(), Errc::damaged);
    EXPECT_THAT(error.what(), AllOf(HasSubstr("state-"), HasSubstr("--repair")));
    EXPECT_EQ(files_of(site.directory()), files);

    EXPECT_THAT(site.repair().problems.at(0).message, HasSubstr("groups"));
    EXPECT_EQ(files_in(site.directory(), "damaged-state").size(), missing ? 0 : 1);
    site.lose_region();
    EXPECT_EQ(contents_of(site.open().range()), written_);
    EXPECT_GT(site.open().producer().append("new"), written_.rbegin()->first);
  }
}

TEST_F(Damage, AnotherFormatVersionIsNamedBesideOurs) {
  // Each version starts a state file with these fields. docs/formats.md has their offsets.
  std::string& state = files_[state_];
  const auto size = engine::load_bytes<std::uint64_t>(&state[16]);
  engine::store_bytes(&state[12], std::uint32_t{7});
  engine::store_bytes(&state[24], engine::checksum_of(as_bytes(std::span{&state[32], size}), 7));
  const Site site(files_);
  for (const auto& error :
       {error_of([&] { (void)site.open(); }), error_of([&] { site.repair(); })}) {
    EXPECT_EQ(error.value().code(), Errc::version);
    EXPECT_THAT(error->what(), AllOf(HasSubstr("version 7"), HasSubstr("version 1")));
  }
  EXPECT_EQ(files_of(site.directory()), files_);
}

TEST_F(Damage, StopsNeitherTheCheckpointerNorMaxAge) {
  files_.erase(logs_[0]);
  const Site site(files_);
  const Stream stream = site.open();
  // The age limit then falls among the IDs of the missing file, wherever in them that may be.
  const ClockShift clock(-1h);
  const Id id = stream.producer().append("new");
  stream.configure({.max_age = Millis{1}});
  stream.sync(patience);
  EXPECT_EQ(stream.durable_id(), id);
  EXPECT_EQ(stream.info().top_id, id);
}

TEST(DamageUnderALiveWriter, ADeletedFileIsReportedAndNotWrittenTo) {
  const Site site;
  const Stream stream = site.open(smallest);
  const Id lost = stream.producer().append("lost");
  stream.sync(patience);
  remove(files_in(site.directory(), "log-").at(0));
  stream.sync(patience);
  stream.producer().append("kept");
  stream.sync(patience);
  const Problem problem = stream.verify().problems.at(0);
  EXPECT_EQ(problem.through, lost);
  EXPECT_EQ(problem.entries, 1);
}

}  // namespace
}  // namespace shmstream::test
