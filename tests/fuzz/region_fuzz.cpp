// A damaged region gives an error, never a crash, a hang or a huge allocation.

#include "engine/log/record.h"
#include "engine/region/layout.h"
#include "tests/fuzz/edits.h"
#include "tests/fuzz/specimen.h"

namespace {

using namespace shmstream;
using engine::Charter;

/// A region as a process that was killed in mid-use leaves it.
struct RegionSpecimen {
  RegionSpecimen(Storage storage, Retain retain) {
    const test::Site site;
    test::populate(site.open({.storage = storage, .retain = retain, .memory = limits::min_memory}),
                   1000);
    if (storage == Storage::durable) site.lose_region();
    const Stream stream = site.open({.checkpoint = false});
    test::populate(stream, 2000);
    Producer producer = stream.producer();
    // Zeros, so that the edits are not spent on these payloads.
    for (const std::size_t size : {2500, 2500, 5000}) producer.append(std::string(size, '\0'));
    producer.append_once("keyed", {"producer"});
    // Enough pending rows for several pages, with two owners.
    for (std::uint64_t ms = 1; ms <= 40; ++ms) {
      stream.group("g").restore({Id{ms, 0}, ms % 2 == 0 ? "reader" : "other", Time{Millis{ms}}, 1});
    }
    Consumer consumer = stream.group("g").consumer("killed");
    const Batch held = consumer.try_read(3);
    const Reservation unfinished = producer.reserve(5000);

    region = test::read_file(site.region());
    if (storage == Storage::durable) files = test::files_of(site.directory());
    find_words();
  }

  /// The lines that are in use. The data directory's path is not among them: it must stay ours.
  void find_words() {
    constexpr std::size_t line = shm::cache_line;
    for (std::size_t at = 0; at < region.size(); at += sizeof(std::uint64_t)) {
      const bool path = at >= offsetof(Charter, data_path) && at < sizeof(Charter);
      const bool control = at < offsetof(engine::Header, heap) + 4 * line;
      const std::string_view around = std::string_view{region}.substr(at / line * line, line);
      if (!path && (control || around.find_first_not_of('\0') != std::string_view::npos)) {
        words.push_back(at);
      }
    }
  }

  std::string region;
  test::Files files;
  std::vector<std::size_t> words;
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const std::array<RegionSpecimen, 4> specimens{{{Storage::memory, Retain::all},
                                                        {Storage::memory, Retain::consumed},
                                                        {Storage::memory, Retain::latest},
                                                        {Storage::durable, Retain::all}}};
  test::Edits edits(data, size);
  const std::uint64_t choices = edits.take(1);
  const RegionSpecimen& specimen = specimens[choices % 4];
  const test::Site site(specimen.files);
  std::string region = specimen.region;
  edits.apply(region, specimen.words);

  auto charter = engine::load_bytes<Charter>(region.data());
  charter.data_path = {};
  site.directory().string().copy(charter.data_path.data(), charter.data_path.size() - 1);
  charter.checksum = charter.compute_checksum();
  engine::store_bytes(region.data(), charter);
  test::write_file(site.region(), region);
  make_every_call(site, choices / 4 % 2 != 0);
  return 0;
}
