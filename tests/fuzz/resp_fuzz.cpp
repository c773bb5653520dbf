// The gateway's parser: any bytes give the same requests, whole or in pieces, and never a crash.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "tools/gateway/request_parser.h"

namespace {

/// Each request's words, and last the error if there was one.
std::vector<std::vector<std::string>> parse_in_pieces(std::string_view bytes, std::size_t piece) {
  constexpr std::size_t limit = 1000;
  std::vector<std::vector<std::string>> found;
  shmctl::gateway::RequestParser parser;
  std::string input;
  try {
    for (std::size_t at = 0; at < bytes.size(); at += piece) {
      input += bytes.substr(at, piece);
      input.shrink_to_fit();  // It moves, as a connection's buffer may.
      while (const auto request = parser.parse(input, limit)) {
        found.emplace_back(request->args.begin(), request->args.end());
        input.erase(0, request->size);
      }
    }
  } catch (const shmctl::gateway::ProtocolError& error) {
    found.push_back({error.what()});
  }
  return found;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string bytes(data, data + size);
  if (parse_in_pieces(bytes, size) != parse_in_pieces(bytes, 1 + size % 7)) std::abort();
  return 0;
}
