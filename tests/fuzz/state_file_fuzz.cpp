// A damaged state file gives an error, never a crash, a hang or a huge allocation.

#include <bitset>

#include "engine/store/block_format.h"
#include "tests/fuzz/edits.h"
#include "tests/fuzz/specimen.h"

namespace {

using namespace shmstream;

/// Gives a copy the checksum of what it now holds. docs/formats.md has the offsets.
void mend_checksum(std::string& copy) {
  constexpr std::size_t payload_offset = 32;
  if (copy.size() < payload_offset) return;
  const std::string_view payload =
      std::string_view{copy}.substr(payload_offset, engine::load_bytes<std::uint64_t>(&copy[16]));
  engine::store_bytes(&copy[24], engine::checksum_of(as_bytes(std::span{payload}),
                                                     engine::load_bytes<std::uint32_t>(&copy[12])));
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const test::Specimen specimen;
  test::Edits edits(data, size);
  const std::bitset<2> choices(edits.take(1));
  test::Files files = specimen.files;
  std::string& state = files.at(specimen.state_name);
  state.resize(state.size() / 2);
  edits.apply(state);
  mend_checksum(state);
  if (!choices[0]) state += state;
  make_every_call(test::Site(files), choices[1]);
  return 0;
}
