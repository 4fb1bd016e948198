#include <gmock/gmock.h>

#include "support/annotated.hpp"
#include "support/objects.hpp"
#include "unit/ops/app_story.hpp"

namespace keelson::ops::annotation_scenes {
namespace {

using namespace keelson::test;
using testing::ElementsAre;
using testing::IsEmpty;

class Annotations : public AppStory {
 protected:
  const Object web = deployment("default", "web");
};

TEST_F(Annotations, ABadAnnotationStopsTheRunBeforeAnyWrite) {
  for (const char* reference : {"web", "apps/namespaces/default/Deployment/web", "/Namespace/elsewhere"}) {
    EXPECT_FALSE(apply({depending_on(web, reference), helm_hook(job("default", "setup"), "pre-install")}))
        << reference;
  }
  EXPECT_THAT(server.writes(), IsEmpty());
}

TEST_F(Annotations, WavesGoInUpwardsAndComeOutDownwards) {
  const Objects bundle{in_wave(deployment("default", "c"), "2"), in_wave(deployment("default", "a"), "-1"),
                       deployment("default", "b")};
  ASSERT_TRUE(apply(bundle));
  EXPECT_THAT(story, ElementsAre("a created", "b created", "c created"));
  ASSERT_TRUE(apply({web}));
  EXPECT_THAT(story, ElementsAre("web created", "c pruned", "b pruned", "a pruned"));
}

TEST_F(Annotations, ObjectsAreLeftAloneCreatedOnceOrAwaitedAsTheyAsk) {
  const auto note = [](std::string_view name, std::string_view text) {
    return config_map("default", name, {{"text", text}});
  };
  ASSERT_TRUE(apply({note("ignored", "old"), note("once", "old")}));
  TaskGroup others{time.loop};
  others.spawn([&] {
    time.loop.sleep(30s);
    server.put(note("theirs", "old"));
  });
  server.never_ready(web.key);
  ASSERT_TRUE(apply({marked(note("ignored", "new"), "kustomize.toolkit.fluxcd.io/ssa", "ignore"),
                     marked(note("once", "new"), "kapp.k14s.io/update-strategy", "skip"),
                     marked(note("theirs", "new"), "kapp.k14s.io/exists", ""),
                     marked(web, "kapp.k14s.io/disable-wait", "")}));
  for (const char* name : {"ignored", "once", "theirs"}) {
    EXPECT_EQ(text_at(server.get(note(name, "").key), "data.text"), "old") << name;
  }
  ASSERT_TRUE(remove());
  EXPECT_THAT(leftovers(), ElementsAre("ConfigMap default/ignored", "ConfigMap default/theirs"));
}

}  // namespace
}  // namespace keelson::ops::annotation_scenes
