#include "storage/packed.hpp"

#include <bit>
#include <cfloat>

namespace ensel::saving {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kDigits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

std::string to_base64(std::span<const std::byte> bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '=');
  for (size_t i = 0; i < bytes.size(); i += 3) {
    const size_t count = std::min<size_t>(bytes.size() - i, 3);
    uint32_t bits = 0;
    for (size_t b = 0; b < count; ++b)
      bits |= std::to_integer<uint32_t>(bytes[i + b]) << (16 - 8 * b);
    for (size_t d = 0; d <= count; ++d) text[i / 3 * 4 + d] = kDigits[bits >> (18 - 6 * d) & 63];
  }
  return text;
}

template <class T>
std::vector<double> from_base64(const Field& field) {
  static constexpr auto kValues = [] {
    std::array<uint8_t, 256> values{};
    values.fill(UINT8_MAX);
    for (uint8_t digit = 0; digit < 64; ++digit)
      values[static_cast<uint8_t>(kDigits[digit])] = digit;
    return values;
  }();
  std::string text = field.text();
  text.erase(text.find_last_not_of('=') + 1);
  const size_t n_bytes = text.size() * 3 / 4;
  std::vector<T> numbers(n_bytes / sizeof(T));
  bool is_sound = text.size() % 4 != 1 && n_bytes % sizeof(T) == 0;
  if (is_sound) {
    std::byte* next = std::as_writable_bytes(std::span(numbers)).data();
    uint32_t bits = 0, n_bits = 0;
    for (const char letter : text) {
      const uint8_t value = kValues[static_cast<uint8_t>(letter)];
      is_sound &= value < 64;
      bits = bits << 6 | value;
      n_bits += 6;
      if (n_bits >= 8) *next++ = static_cast<std::byte>(bits >> (n_bits -= 8));
    }
  }
  field.require(is_sound, "numbers in base64");
  return {numbers.begin(), numbers.end()};
}

}  // namespace

Json pack(std::span<const double> values) {
  const bool is_narrow = std::ranges::all_of(values, [](double value) {
    return std::isnan(value) || (std::abs(value) <= FLT_MAX && static_cast<float>(value) == value);
  });
  if (!is_narrow) return {{"float64", to_base64(std::as_bytes(values))}};
  const std::vector<float> narrow(values.begin(), values.end());
  return {{"float32", to_base64(std::as_bytes(std::span(narrow)))}};
}

std::vector<double> unpack(const Field& field) {
  const bool is_narrow = field.has("float32");
  field.allow({is_narrow ? "float32" : "float64"});
  return is_narrow ? from_base64<float>(field["float32"]) : from_base64<double>(field["float64"]);
}

}  // namespace ensel::saving
