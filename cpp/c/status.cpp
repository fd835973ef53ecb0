#include <filesystem>
#include <new>
#include <string>

#include "boundary.hpp"

namespace ensel::c {
namespace {

thread_local std::string kept_message;
thread_local const char* last_error = "";

ensel_status fail(ensel_status status, const char* message) noexcept {
  try {
    kept_message = message;
    last_error = kept_message.c_str();
  } catch (const std::bad_alloc&) {
    last_error = "out of memory";
  }
  return status;
}

}  // namespace

ensel_status report_exception() noexcept {
  try {
    throw;
  } catch (const Cancelled&) {
    return fail(ENSEL_CANCELLED, "cancelled by should_cancel");
  } catch (const std::invalid_argument& error) {
    return fail(ENSEL_INVALID_ARGUMENT, error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    return fail(ENSEL_FILE_ERROR, error.what());
  } catch (const std::bad_alloc&) {
    return fail(ENSEL_OUT_OF_MEMORY, "out of memory");
  } catch (const std::length_error&) {
    return fail(ENSEL_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return fail(ENSEL_INTERNAL_ERROR, error.what());
  } catch (...) {
    return fail(ENSEL_INTERNAL_ERROR, "a callback threw an exception");
  }
}

}  // namespace ensel::c

const char* ensel_last_error() { return ensel::c::last_error; }
const char* ensel_version() { return ENSEL_VERSION; }
