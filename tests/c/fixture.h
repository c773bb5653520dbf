#pragma once

#include <gmock/gmock.h>
#include <shmstream/shmstream_c.h>

#include <string>
#include <vector>

#include "tests/support/sandbox.h"

#define ASSERT_OK(call) ASSERT_EQ((call), SHMSTREAM_OK) << shmstream_error_message()

namespace shmstream::test {

inline std::string text_of(shmstream_bytes bytes) {
  return {static_cast<const char*>(bytes.data), bytes.size};
}

inline std::string text_of(shmstream_id id) {
  char text[SHMSTREAM_ID_SIZE];
  return shmstream_id_format(id, text);
}

inline shmstream_payload plain(const char* text) { return {shmstream_text(text), nullptr, 0}; }

/// One of each handle, closed with the test: the stream first, since any order must do.
class CApi : public testing::Test {
 protected:
  ~CApi() override {
    shmstream_close(stream);
    shmstream_group_close(group);
    shmstream_source_close(source);
    shmstream_producer_close(producer);
    shmstream_batch_close(batch);
  }

  [[nodiscard]] shmstream_options options() const {
    shmstream_options result{};
    result.dir = sandbox.location().dir.c_str();
    result.data_dir = sandbox.location().data_dir.c_str();
    return result;
  }

  /// The smallest memory stream, whose appends do not wait.
  [[nodiscard]] shmstream_options small(int retain) const {
    shmstream_options result = options();
    result.storage = SHMSTREAM_STORAGE_MEMORY;
    result.retain = retain;
    result.memory = limits::min_memory;
    result.append_timeout_ns = 1;
    return result;
  }

  void open(const shmstream_options& with) {
    ASSERT_OK(shmstream_open("orders", &with, &stream));
    ASSERT_OK(shmstream_producer_open(stream, &producer));
    ASSERT_OK(shmstream_batch_open(&batch));
  }

  shmstream_id append(const std::string& text) {
    shmstream_id id{};
    EXPECT_EQ(shmstream_append(producer, text.data(), text.size(), &id), SHMSTREAM_OK);
    return id;
  }

  [[nodiscard]] std::vector<std::string> batch_data() const {
    std::vector<std::string> data;
    while (const shmstream_entry* entry = shmstream_batch_entry(batch, data.size())) {
      data.push_back(text_of(shmstream_entry_data(entry)));
    }
    return data;
  }

  [[nodiscard]] std::uint64_t length() const {
    std::uint64_t result = 0;
    EXPECT_EQ(shmstream_length(stream, &result), SHMSTREAM_OK);
    return result;
  }

  Sandbox sandbox;
  shmstream_stream* stream = nullptr;
  shmstream_producer* producer = nullptr;
  shmstream_group* group = nullptr;
  shmstream_source* source = nullptr;
  shmstream_batch* batch = nullptr;
};

}  // namespace shmstream::test
