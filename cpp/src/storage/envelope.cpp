#include "storage/envelope.hpp"

#include "ensel/ensemble.hpp"
#include "storage/sha256.hpp"
#include "support/require.hpp"

namespace ensel::saving {
namespace {

/// Of the values and not the bytes, so that line ends and indentation are free to change.
std::string checksum(const Json& contents) { return sha256(canonical_json(contents, false)); }

}  // namespace

std::string seal(std::string_view format, std::span<const std::string_view> keys,
                 const Json& contents) {
  std::string text = join("{\n  \"format\": \"", format, "\",\n  \"version\": ", kNewestVersion);
  for (const std::string_view key : keys) {
    if (!contents.contains(key)) continue;
    text += join(",\n  \"", key, "\": ");
    text += canonical_json(contents.at(key), true);
  }
  return std::move(text) + join(",\n  \"checksum\": \"", checksum(contents), "\"\n}\n");
}

Json open_envelope(std::string_view format, std::string_view text) {
  Json file = parse(text, kMaxSavedDepth);
  const auto take = [&](const char* key) {
    Json value = file.value(key, Json(""));
    file.erase(key);
    return value;
  };
  require(file.is_object() && take("format") == format, "it was not written by ",
          format.substr(format.find('.') + 1), R"(.save, as it lacks "format": ")", format, "\"");
  const Json version = take("version");
  require(version.is_number_unsigned() && version >= 1,
          "it is damaged: version must be a whole number from 1");
  require(version <= kNewestVersion, "it is in format version ", version.get<size_t>(),
          ", and this ensel reads up to ", kNewestVersion, "; upgrade ensel");
  const Json stated = take("checksum");
  require(stated.is_null() || stated == checksum(file),
          "it is damaged: its contents do not match its checksum; restore or save it again "
          "(after a deliberate edit, set \"checksum\" to null)");
  return file;
}

}  // namespace ensel::saving
