// A damaged log file gives an error, never a crash, a hang or a huge allocation.

#include <bitset>

#include "engine/store/block_format.h"
#include "tests/fuzz/edits.h"
#include "tests/fuzz/specimen.h"

namespace {

using namespace shmstream;

/// Gives each block the checksums of what it now holds, so that the damage reaches the parser.
void mend_checksums(std::string& file) {
  using engine::BlockHeader;
  for (std::size_t at = 0; at + sizeof(BlockHeader) <= file.size(); at += 8) {
    auto header = engine::load_bytes<BlockHeader>(&file[at]);
    if (header.magic != BlockHeader::block_magic) continue;
    const std::string_view body =
        std::string_view{file}.substr(at + sizeof header, header.body_size);
    header.body_checksum = engine::checksum_of(as_bytes(std::span{body}));
    header.checksum = header.compute_checksum(at);
    engine::store_bytes(&file[at], header);
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const test::Specimen specimen;
  test::Edits edits(data, size);
  const std::bitset<4> choices(edits.take(1));
  test::Files files = specimen.files;
  std::string& log = files.at(choices[0] ? specimen.log_names.front() : specimen.log_names.back());
  edits.apply(log);
  if (!choices[1]) mend_checksums(log);
  // Recovery reads the entries that are newer than the state, and repair those that have none.
  if (choices[2]) files[specimen.state_name] = specimen.early_state;
  if (choices[2] && choices[3]) files.erase(specimen.state_name);
  make_every_call(test::Site(files), choices[3]);
  return 0;
}
