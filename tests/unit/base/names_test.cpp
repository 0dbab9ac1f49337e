#include "base/names.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace inlay {
namespace {

TEST(NameMap, AgreesWithTheStandardMapAsItGrows) {
  std::mt19937 random;
  std::map<std::string, int> expected;
  std::vector<std::string_view> order;
  NameMap<int> map;
  for (int value = 0; value < 5000; ++value) {
    const std::string name = value == 7 ? "" : std::to_string(random() % 3000);
    EXPECT_EQ(map.contains(name), expected.contains(name));
    const auto [entry, is_new] = expected.emplace(name, value);
    EXPECT_EQ(map.add(entry->first, value), is_new);
    if (is_new) order.emplace_back(entry->first);
    if (value == 1000) map.reserve(1500);
  }
  for (const auto& [name, value] : expected) EXPECT_EQ(map.value_or(name, -1), value);
  EXPECT_EQ(map.find("absent"), nullptr);
  EXPECT_EQ(map.names(), order);
}

TEST(UniqueNames, PassesOverNumberedNamesThatAreTaken) {
  UniqueNames names;
  EXPECT_TRUE(names.claim(std::string("relu#3")));
  EXPECT_FALSE(names.claim("relu#3"));
  for (const char* expected : {"relu", "relu#2", "relu#4"}) EXPECT_EQ(names.claim_like("relu", 2), expected);
}

}  // namespace
}  // namespace inlay
