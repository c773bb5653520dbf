#include "tests/durability/helpers.h"

#include <algorithm>
#include <atomic>
#include <fstream>
#include <thread>

namespace shmstream::test {

Contents contents_of(const Batch& batch) {
  Contents contents;
  for (const Entry& entry : batch) contents.emplace(entry.id(), entry.data());
  return contents;
}

void read_and_note(Source& source, Contents& contents) {
  while (const Batch batch = source.try_read(500)) {
    for (const Entry& entry : batch) {
      if (!contents.empty() && entry.id() <= contents.rbegin()->first) {
        throw std::logic_error("out of order: " + entry.id().str());
      }
      contents.emplace_hint(contents.end(), entry.id(), entry.data());
    }
  }
}

void append_and_note(const Stream& stream, std::size_t count, std::size_t size,
                     Contents& contents) {
  Producer producer = stream.producer();
  for (std::size_t done = 0; done < count; ++done) {
    std::string payload = numbered(contents.size(), size);
    const Id id = producer.try_append(payload, {}, patience).value();
    contents.emplace_hint(contents.end(), id, std::move(payload));
  }
}

std::string read_file(const std::filesystem::path& path) {
  std::string bytes(std::filesystem::file_size(path), '\0');
  std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes));
  return bytes;
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  std::ofstream(path, std::ios::binary).write(bytes.data(), std::ssize(bytes));
}

std::vector<std::filesystem::path> files_in(const std::filesystem::path& directory,
                                            std::string_view prefix) {
  std::vector<std::filesystem::path> files;
  for (const auto& file : std::filesystem::directory_iterator(directory)) {
    if (file.path().filename().string().starts_with(prefix)) files.push_back(file);
  }
  std::ranges::sort(files);
  return files;
}

std::optional<Error> error_of(const std::function<void()>& call) {
  try {
    call();
    return std::nullopt;
  } catch (const Error& error) {
    return error;
  }
}

void overlap(std::size_t count, const std::function<void(std::size_t)>& job) {
  constexpr std::size_t most_threads = 16;
  std::atomic<std::size_t> next{0};
  std::vector<std::jthread> threads(std::min(count, most_threads));
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (std::size_t index = next++; index < count; index = next++) job(index);
    });
  }
}

}  // namespace shmstream::test
