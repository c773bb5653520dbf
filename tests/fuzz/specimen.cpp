#include "tests/fuzz/specimen.h"

namespace shmstream::test {

void populate(const Stream& stream, std::uint64_t ms) {
  Producer producer = stream.producer();
  for (std::uint64_t number = 0; number < 12; ++number) {
    const NewId id = NewId::in_millisecond(ms + number / 4);
    if (number % 2 == 0) {
      producer.append(numbered(number, number), id);
    } else {
      producer.append({{"name", "value"}, {"other", ""}}, id);
    }
    if (number == 5) stream.flush();
  }
  const Group group = stream.group("g");
  const Batch batch = group.read_new("reader", 6);
  const std::array acked{batch[1].id()};
  group.ack(acked);
  const std::array nacked{batch[3].id()};
  group.nack(nacked);
  const std::array deleted{Id{ms + 1, 0}, Id{ms + 2, 1}};
  stream.erase(deleted);
  stream.remember({"producer", std::to_string(ms)}, {ms + 2, 0});
  (void)stream.group("idle");
}

Specimen::Specimen() {
  const Site site;
  site.open(smallest).sync();
  early_state = read_file(files_in(site.directory(), "state-").back());
  populate(site.open(), 1000);
  site.lose_region();
  {
    const Stream stream = site.open();
    populate(stream, 2000);
    stream.producer().append_once("keyed", {"producer"});
    stream.trim({.min_id = Id{1000, 1}});
  }
  files = files_of(site.directory());
  state_name = files_in(site.directory(), "state-").back().filename();
  for (const auto& path : files_in(site.directory(), "log-")) log_names.push_back(path.filename());
}

}  // namespace shmstream::test
