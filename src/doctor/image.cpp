#include "doctor/image.h"

#include <algorithm>

namespace inlay::doctor {

void refuse_damaged(std::string_view why) { invalid("it is cut short or damaged: ", why); }

Image::Image(SharedBytes file)
    : file_(std::move(file)), size_(file_->size()), budget_(std::min<uint64_t>(8 * size_ + 4096, 400'000'000)) {}

std::string_view Image::page_from(uint64_t offset) {
  constexpr uint64_t kPage = 16384;
  if (offset >= size_) refuse_damaged("a table lies beyond the end of the file");
  std::string& page = pages_[offset / kPage];
  if (page.empty()) {
    const uint64_t first = offset / kPage * kPage;
    page.resize(static_cast<size_t>(std::min(kPage, size_ - first)));
    spend(page.size());
    file_->read(static_cast<int64_t>(first), page.data(), std::ssize(page));
  }
  return std::string_view(page).substr(offset % kPage);
}

uint64_t Image::number(uint64_t offset, int bytes) {
  std::string_view rest = page_from(offset);
  uint64_t value = 0;
  for (int i = 0; i < bytes; ++i, rest.remove_prefix(1)) {
    if (rest.empty()) rest = page_from(offset + i);
    value |= uint64_t{static_cast<uint8_t>(rest.front())} << 8 * i;
  }
  return value;
}

std::string Image::string(uint64_t offset) {
  for (std::string result;;) {
    const std::string_view rest = page_from(offset + result.size());
    const std::string_view piece = rest.substr(0, rest.find('\0'));
    spend(piece.size());
    result += piece;
    if (piece.size() < rest.size()) return result;
  }
}

void Image::map(uint64_t address, uint64_t offset, uint64_t bytes) {
  constexpr size_t kMostMappings = 1024;
  if (bytes == 0) return;
  if (offset > size_ || bytes > size_ - offset)
    refuse_damaged("a part that is to be loaded lies beyond the end of the file");
  if (mappings_.size() == kMostMappings) refuse_damaged("it has absurdly many sections");
  mappings_.push_back({address, offset, bytes});
}

uint64_t Image::offset_of(uint64_t address) const {
  for (const Mapping& mapping : mappings_) {
    if (address - mapping.address < mapping.bytes) return mapping.offset + (address - mapping.address);
  }
  refuse_damaged("a table lies outside what is loaded");
}

void Image::spend(uint64_t bytes) {
  if (bytes > budget_) refuse_damaged("its tables are absurdly large");
  budget_ -= bytes;
}

}  // namespace inlay::doctor
