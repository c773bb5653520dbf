#include "tools/io/password.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <cstdlib>
#include <stdexcept>

#include "tools/io/file.h"
#include "tools/io/line_reader.h"

namespace shmctl {

std::optional<std::string> read_password(const std::string& path, const char* variable) {
  constexpr std::size_t longest = 4096;
  if (path.empty()) {
    const char* const value = std::getenv(variable);
    return value != nullptr && *value != '\0' ? std::optional<std::string>{value} : std::nullopt;
  }
  const File file{path, O_RDONLY};
  try {
    LineReader reader{file.fd(), {.max_line = longest}};
    const auto lines = reader.read();
    std::string_view line = lines.empty() ? "" : lines.front();
    line = line.substr(0, line.find_last_not_of(" \t") + 1);
    if (line.empty()) throw std::runtime_error("its first line is empty");
    return std::string{line};
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("{} holds no password: {}", path, error.what()));
  }
}

}  // namespace shmctl
