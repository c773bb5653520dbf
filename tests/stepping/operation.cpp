#include "tests/stepping/operation.h"

#include <fmt/core.h>

namespace stepping {

std::string describe(const Batch& batch) {
  std::string text = batch.missed() != 0 ? fmt::format("missed {},", batch.missed()) : "";
  for (const Entry& entry : batch) {
    const std::optional<Tag> tag = test::tag_of(entry.data());
    if (!tag && !entry.deleted()) throw std::runtime_error(entry.id().str() + " is torn");
    if (!text.empty()) text += ' ';
    text += tag ? std::to_string(*tag) : "deleted";
    if (entry.deliveries() > 1) text += fmt::format("*{}", entry.deliveries());
  }
  return text;
}

std::string append_rival(const Stream& stream) {
  const std::optional<Id> id = stream.producer().try_append(sample(rival_tag));
  if (!id) throw std::runtime_error("the rival found no room");
  return id->str();
}

std::string read_as_rival(const Stream& stream) {
  Consumer consumer = stream.group(group_name).consumer("rival", {.on_gap = OnGap::report});
  Batch batch = consumer.try_read(4);
  batch.ack();
  return describe(batch);
}

void add_segments(const Stream& stream) {
  Producer producer = stream.producer();
  for (Tag tag = 13; tag <= 16; ++tag) producer.append(sample(tag, wide_size));
}

}  // namespace stepping
