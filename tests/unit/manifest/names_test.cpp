#include "manifest/names.hpp"

#include <gmock/gmock.h>

#include <string>

namespace keelson {
namespace {

TEST(Names, AreJudgedAsTheServerJudgesThem) {
  for (const char* name : {"", "-a", "a-", "A", "a_b", ".a", "a.", "a..b", "a-.b", "a.-b"}) {
    EXPECT_FALSE(is_dns_label(name)) << name;
    EXPECT_FALSE(is_dns_subdomain(name)) << name;
  }
  EXPECT_TRUE(is_dns_label("0-a"));
  EXPECT_FALSE(is_dns_label("a.b"));
  EXPECT_TRUE(is_dns_subdomain("0-a.b"));
  EXPECT_TRUE(is_dns_label(std::string(63, 'a')));
  EXPECT_FALSE(is_dns_label(std::string(64, 'a')));
  EXPECT_TRUE(is_dns_subdomain(std::string(253, 'a')));
  EXPECT_FALSE(is_dns_subdomain(std::string(254, 'a')));
}

}  // namespace
}  // namespace keelson
