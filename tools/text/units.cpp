#include "tools/text/units.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <ctime>
#include <optional>
#include <utility>

#include "tools/text/usage_error.h"

namespace shmctl {
namespace {

using shmstream::Millis;

/// Keeps sizes exact in a double, and durations within 64 bits of nanoseconds.
constexpr double largest_size = 0x1p53;
constexpr double largest_millis = 0x1p43;

struct Quantity {
  double number = 0;
  std::string unit;  ///< In lower case.
};

/// Takes a number and the letters after it from the front of `text`.
std::optional<Quantity> take_quantity(std::string_view& text) {
  if (text.empty() || std::isdigit(static_cast<unsigned char>(text.front())) == 0) return {};
  Quantity quantity;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), quantity.number,
                                            std::chars_format::fixed);
  if (error != std::errc{}) return {};
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  for (; !text.empty(); text.remove_prefix(1)) {
    const auto letter = static_cast<unsigned char>(text.front());
    if (letter == ' ') continue;
    if (std::isalpha(letter) == 0) break;
    quantity.unit += static_cast<char>(std::tolower(letter));
  }
  return quantity;
}

std::optional<double> bytes_in(std::string_view unit) {
  if (unit.empty() || unit == "b") return 1;
  const std::size_t power = std::string_view{"kmgt"}.find(unit.front());
  unit.remove_prefix(1);
  if (power == std::string_view::npos) return {};
  if (!unit.empty() && unit != "b" && unit != "i" && unit != "ib") return {};
  return std::pow(1024.0, static_cast<double>(power + 1));
}

std::optional<double> millis_in(std::string_view unit) {
  static constexpr std::array<std::pair<std::string_view, double>, 8> units{{{"ms", 1},
                                                                             {"s", 1e3},
                                                                             {"sec", 1e3},
                                                                             {"m", 6e4},
                                                                             {"min", 6e4},
                                                                             {"h", 36e5},
                                                                             {"d", 864e5},
                                                                             {"w", 6048e5}}};
  for (const auto& [name, millis] : units) {
    if (name == unit) return millis;
  }
  return {};
}

/// One decimal, unless it is zero or the number has three digits.
std::string short_decimal(double value) {
  std::string text = fmt::format("{:.{}f}", value, value < 99.95 ? 1 : 0);
  if (text.ends_with(".0")) text.resize(text.size() - 2);
  return text;
}

std::optional<shmstream::Time> read_time(const std::string& text) {
  std::tm parts{};
  const char* rest = strptime(text.c_str(), "%Y-%m-%d", &parts);
  if (rest != nullptr && (*rest == 'T' || *rest == ' ')) rest = strptime(rest + 1, "%H:%M", &parts);
  if (rest != nullptr && *rest == ':') rest = strptime(rest + 1, "%S", &parts);
  if (rest == nullptr) return {};

  Millis fraction{0};
  if (*rest == '.' || *rest == ',') {
    int worth = 100;
    for (++rest; std::isdigit(static_cast<unsigned char>(*rest)) != 0; ++rest, worth /= 10) {
      fraction += Millis{worth * (*rest - '0')};
    }
  }
  const bool zoned = *rest != '\0';
  if (zoned) rest = strptime(rest, "%z", &parts);
  if (rest == nullptr || *rest != '\0') return {};

  const int day = parts.tm_mday;
  const long offset = parts.tm_gmtoff;
  parts.tm_isdst = -1;
  const std::time_t seconds = zoned ? timegm(&parts) - offset : std::mktime(&parts);
  if (parts.tm_mday != day) return {};  // Both calls turn 30 February into a day in March.
  return shmstream::Time{std::chrono::seconds{seconds}} + fraction;
}

}  // namespace

std::uint64_t parse_count(std::string_view text) {
  std::uint64_t count = 0;
  const char* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, count);
  if (error == std::errc::result_out_of_range) {
    throw UsageError(fmt::format("'{}' is too large", text));
  }
  if (error != std::errc{} || end != last) {
    throw UsageError(fmt::format("'{}' is not a whole number of 0 or more", text));
  }
  return count;
}

std::uint64_t parse_size(std::string_view text) {
  std::string_view rest = text;
  const auto quantity = take_quantity(rest);
  const auto unit = quantity && rest.empty() ? bytes_in(quantity->unit) : std::nullopt;
  // A fraction of a byte must not round down to zero, which often means no limit.
  const double bytes = unit ? std::ceil(quantity->number * *unit) : -1;
  if (bytes < 0) {
    throw UsageError(fmt::format("'{}' is not a size, such as 4096, 64K, 256M or 1.5G", text));
  }
  if (bytes > largest_size) throw UsageError(fmt::format("'{}' is too large", text));
  return static_cast<std::uint64_t>(bytes);
}

Millis parse_duration(std::string_view text) {
  if (text == "0") return {};
  double total = 0;
  std::string_view rest = text;
  while (true) {
    const auto quantity = take_quantity(rest);
    const auto unit = quantity ? millis_in(quantity->unit) : std::nullopt;
    if (!unit) {
      throw UsageError(
          fmt::format("'{}' is not a duration with a unit, such as 250ms, 2s, 5m, 1h or 7d", text));
    }
    total += quantity->number * *unit;
    if (rest.empty()) break;
  }
  if (total > largest_millis) throw UsageError(fmt::format("'{}' is too long", text));
  if (total > 0 && total < 1) throw UsageError(fmt::format("'{}' is less than 1ms", text));
  return Millis{std::llround(total)};
}

shmstream::Time parse_time(std::string_view text) {
  if (const auto time = read_time(std::string{text})) return *time;
  throw UsageError(fmt::format(
      "'{}' is not a time, such as 2026-03-01, '2026-03-01 14:30' or 2026-03-01T14:30:15Z", text));
}

std::string format_count(std::uint64_t count) {
  if (count < 1000) return std::to_string(count);
  return fmt::format("{},{:03}", format_count(count / 1000), count % 1000);
}

std::string format_entries(std::uint64_t count) {
  return format_count(count) + (count == 1 ? " entry" : " entries");
}

std::string format_compact(double value) {
  static constexpr std::array suffixes{"", "k", "M", "G", "T", "P", "E"};
  std::size_t power = 0;
  for (; value >= 999.5 && power + 1 < suffixes.size(); ++power) value /= 1000;
  return short_decimal(value) + suffixes.at(power);
}

std::string format_size(std::uint64_t bytes) {
  static constexpr std::array suffixes{" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"};
  auto value = static_cast<double>(bytes);
  std::size_t power = 0;
  for (; value >= 1023.5; ++power) value /= 1024;
  return short_decimal(value) + suffixes.at(power);
}

std::string format_duration(Millis duration) {
  const auto millis = duration.count();
  if (millis < 1000) return fmt::format("{}ms", millis);
  if (millis < 60'000) return short_decimal(static_cast<double>(millis) / 1000) + "s";
  const auto two_units = [](std::int64_t count, int per_large, char large, char small) {
    const std::string whole = fmt::format("{}{}", count / per_large, large);
    return count % per_large == 0 ? whole : fmt::format("{}{}{}", whole, count % per_large, small);
  };
  if (millis < 3'600'000) return two_units(millis / 1000, 60, 'm', 's');
  if (millis < 86'400'000) return two_units(millis / 60'000, 60, 'h', 'm');
  return two_units(millis / 3'600'000, 24, 'd', 'h');
}

std::string format_time(shmstream::Time time) {
  const auto whole = std::chrono::floor<std::chrono::seconds>(time);
  const std::time_t seconds = whole.time_since_epoch().count();
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, 64> text{};
  const std::size_t size = std::strftime(text.data(), text.size(), "%FT%T", &parts);
  return fmt::format("{}.{:03}Z", std::string_view{text.data(), size}, (time - whole).count());
}

shmstream::Time now() { return std::chrono::floor<Millis>(std::chrono::system_clock::now()); }

}  // namespace shmctl
