#include "storage/canonical_json.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "ensel/ensemble.hpp"
#include "support/require.hpp"

namespace ensel::saving {
namespace {

constexpr std::string_view kNul = "\\u0000";
constexpr size_t kMostDigits = 18;

/// The code unit of a \uXXXX escape at the start of the text, or -1.
int escaped_unit(std::string_view text) {
  uint16_t unit = 0;
  if (text.size() < 6 || !text.starts_with("\\u")) return -1;
  return std::from_chars(&text[2], &text[2] + 4, unit, 16).ptr == &text[2] + 4 ? unit : -1;
}

/// Moves the string at the start of `text` to `out`, with a NUL before each unit that needs one.
void protect_string(std::string_view& text, std::string& out) {
  const auto move = [&](size_t n) {
    out += text.substr(0, n);
    text.remove_prefix(std::min(n, text.size()));
  };
  for (move(1); !text.empty() && text[0] != '"';) {
    const int unit = escaped_unit(text);
    if (unit >> 10 == 0xd800 >> 10 && escaped_unit(text.substr(6)) >> 10 == 0xdc00 >> 10) {
      move(12);
    } else if (unit == 0 || unit >> 11 == 0xd800 >> 11) {
      out += kNul;
      for (const char digit : text.substr(2, 4)) out += static_cast<char>(digit | 0x20);
      text.remove_prefix(6);
    } else {
      const auto is_special = [](char letter) { return letter == '"' || letter == '\\'; };
      move(text[0] == '\\'
               ? 2
               : static_cast<size_t>(std::ranges::find_if(text, is_special) - text.begin()));
    }
  }
  move(1);
}

void protect_number(std::string_view& text, std::string& out) {
  const std::string_view number = text.substr(0, text.find_first_not_of("+-.0123456789Ee"));
  const bool is_long = number.size() > kMostDigits &&
                       number.find_first_not_of("0123456789", 1) == std::string_view::npos &&
                       number[number[0] == '-'] != '0';
  out += is_long ? join("\"", kNul, "#", number, "\"") : std::string(number);
  text.remove_prefix(number.size());
}

size_t count_keys(const Json& value) {
  size_t n_keys = value.is_object() ? value.size() : 0;
  if (value.is_structured()) {
    for (const Json& child : value) n_keys += count_keys(child);
  }
  return n_keys;
}

std::string spell_number(double value) {
  const bool is_fixed = value == 0 || (std::abs(value) >= 1e-4 && std::abs(value) < 1e16);
  std::array<char, 32> digits{};
  const auto form = is_fixed ? std::chars_format::fixed : std::chars_format::scientific;
  const std::string text(digits.data(),
                         std::to_chars(digits.data(), &digits.back(), value, form).ptr);
  return is_fixed && text.find('.') == std::string::npos ? text + ".0" : text;
}

void spell_string(const Json& value, std::string& out) {
  if (!is_text(value)) {
    out += value.get_ref<const std::string&>().substr(2);
    return;
  }
  // Packed numbers are long, and need no escapes.
  const auto& plain = value.get_ref<const std::string&>();
  const auto n_special = std::ranges::count_if(
      plain, [](char c) { return c < ' ' || c > '~' || c == '"' || c == '\\'; });
  if (n_special == 0) {
    out.append("\"").append(plain).append("\"");
    return;
  }
  const std::string text = value.dump(-1, ' ', true);
  for (size_t i = 0; i < text.size();) {
    const size_t n = text[i] == '\\' ? 2 : std::min(text.find('\\', i), text.size()) - i;
    out.append(text, i, n);
    i += text.compare(i, kNul.size(), kNul) == 0 ? kNul.size() : n;
  }
}

void spell_into(const Json& value, bool spaced, std::string& out) {
  if (value.is_string()) return spell_string(value, out);
  if (!value.is_structured()) {
    out += value.is_number_float() ? spell_number(value.get<double>()) : value.dump();
    return;
  }
  out += value.is_object() ? '{' : '[';
  for (auto child = value.begin(); child != value.end(); ++child) {
    if (child != value.begin()) out += spaced ? ", " : ",";
    if (value.is_object()) {
      spell_string(child.key(), out);
      out += spaced ? ": " : ":";
    }
    spell_into(*child, spaced, out);
  }
  out += value.is_object() ? '}' : ']';
}

}  // namespace

Json parse(std::string_view text, size_t most_depth) {
  std::string safe;
  size_t n_keys = 0;
  for (size_t depth = 0; !text.empty();) {
    const char next = text[0];
    if (next == '"') {
      protect_string(text, safe);
    } else if (next == '-' || (next >= '0' && next <= '9')) {
      protect_number(text, safe);
    } else {
      n_keys += next == ':';
      depth += next == '[' || next == '{';
      depth -= depth > 0 && (next == ']' || next == '}');
      require(depth <= most_depth, "it is nested over ", kMaxSavedDepth,
              " levels deep, which no saved ensemble is");
      safe += next == '\0' ? '\1' : next;  // The parser would take a NUL for the end of the text.
      text.remove_prefix(1);
    }
  }
  constexpr auto kInvalid = "it is damaged, or was not written by Ensemble.save: not valid JSON";
  Json value = Json::parse(safe, nullptr, false);
  require(!value.is_discarded(), kInvalid);
  require(count_keys(value) == n_keys, kInvalid, " (an object repeats a key)");
  return value;
}

std::string canonical_json(const Json& value, bool spaced) {
  std::string text;
  spell_into(value, spaced, text);
  return text;
}

bool is_text(const Json& value) {
  return value.is_string() &&
         !value.get_ref<const std::string&>().starts_with(std::string_view("\0#", 2));
}

}  // namespace ensel::saving
