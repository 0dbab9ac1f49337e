// The XML reader alone.
#include "formats/openvino/xml.h"

#include "base/error.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace inlay;
  MemoryAccount account(32 << 20, {});
  Heap heap(account);
  const SharedBytes file = borrow_bytes(data, static_cast<int64_t>(size));
  try {
    xml::root_name(*file, heap);
    const xml::Tree tree(*file, heap);
    for (const xml::Element* element = &tree.root(); element != nullptr; element = element->following()) {
      to_text(*element);
      xml::integer_in(element->content);
      for (const xml::Attribute& attribute : element->attributes) xml::integer_in(attribute.value);
    }
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
