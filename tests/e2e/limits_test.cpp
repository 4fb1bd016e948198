// Each limit of docs/inputs.md, passed by the real program under a memory cap.
#include <cstddef>
#include <filesystem>
#include <string>

#include "base/encoding.hpp"
#include "base/limits.hpp"
#include "e2e/charts.hpp"
#include "loopback/web_server.hpp"

namespace keelson::e2e {
namespace {

using testing::HasSubstr;

class Limits : public ChartFixture {
 protected:
  Ran capped(Words arguments, std::size_t mebibytes = 1024) {
    const std::string script = format(R"(ulimit -v {} && exec "$0" "$@")", mebibytes * 1024);
    arguments.insert(arguments.begin(), {"-c", script, keelson_path()});
    return run("/bin/sh", arguments);
  }

  testing::AssertionResult refuses(const Words& arguments, std::string_view limit) {
    const Ran ran = capped(arguments);
    return testing::AssertionResult{ran.code == 1 && contains(ran.text(), format("limit of {}", limit))}
           << "exit code " << ran.code << "\n"
           << ran.text().substr(0, 2000);
  }

  testing::AssertionResult refuses_file(const std::string& text, std::string_view limit) {
    return refuses({"check", "-f", file("input.yaml", text)}, limit);
  }

  static std::string repeated(std::string_view text, std::size_t times) {
    std::string all;
    all.reserve(text.size() * times);
    for (std::size_t i = 0; i < times; ++i) all += text;
    return all;
  }

  std::string output_of(const std::string& script) {
    const Ran ran = run("/bin/sh", {"-c", script});
    EXPECT_TRUE(succeeded(ran));
    return ran.out;
  }
};

// These need no sandbox.
class InputLimits : public Limits {
 protected:
  InputLimits() { environment["KUBECONFIG"] = folder() / "kubeconfig"; }

  void stand_in_for(const std::string& program, std::string_view script) {
    file("bin/" + program, format("#!/bin/sh\n{}\n", script), os::Access::Program);
    environment["PATH"] = format("{}/bin:{}", folder().string(), os::environment("PATH").value_or(""));
  }

  void connect_to(const std::string& url, std::string_view user = "{}") {
    file("kubeconfig",
         format("current-context: a\ncontexts: [{{name: a, context: {{cluster: a, user: a}}}}]\n"
                "clusters: [{{name: a, cluster: {{server: '{}'}}}}]\nusers: [{{name: a, user: {}}}]\n",
                url, user));
  }

  testing::AssertionResult refuses_reply(const test::WebReply& reply, std::string_view limit) {
    const test::WebServer server{[&](const test::WebRequest&) { return reply; }};
    connect_to(server.url());
    return refuses({"list"}, limit);
  }
};

TEST_F(InputLimits, OnTheSizeOfAFile) {
  std::filesystem::resize_file(file("sparse.yaml", ""), std::size_t{8} << 30);
  EXPECT_TRUE(refuses({"check", "-f", "sparse.yaml"}, "256 MiB"));
  EXPECT_TRUE(refuses({"check", "-f", "/dev/zero"}, "256 MiB"));
  EXPECT_TRUE(refuses({"list", "--kubeconfig", "sparse.yaml"}, "64 MiB"));
}

TEST_F(InputLimits, OnWhatAFileHolds) {
  EXPECT_TRUE(refuses_file("[" + std::string(limits::kLines + 1, '\n'), "5000000 lines"));
  EXPECT_TRUE(refuses_file(repeated(R"({""})", 4 * limits::kDocuments), "500000 documents"));
  EXPECT_TRUE(refuses_file(R"({"a": [)" + repeated("1,", limits::kValues) + "1]}", "5000000 values"));
  EXPECT_TRUE(refuses_file(repeated("a\n---\n", 100'000), "1000 errors"));
  EXPECT_TRUE(refuses_file(repeated("---x\n", 100'000), "1000 errors"));
  EXPECT_TRUE(refuses_file("items: [" + repeated("1,", 100'000) + "]", "1000 errors"));
}

TEST_F(InputLimits, OnAWholeBundleBeforeAnyOfItIsParsed) {
  const auto expect_refusal = [&](const Words& arguments, std::string_view limit) {
    const Ran ran = capped(arguments, 256);
    EXPECT_EQ(ran.code, 1);
    EXPECT_THAT(ran.text(),
                testing::AllOf(HasSubstr("error[bundle-too-large]"), HasSubstr(std::string{limit})));
  };
  for (const char* name : {"large/a.yaml", "large/b.yaml", "large/c.yaml", "large/d.yaml", "e.yaml"})
    std::filesystem::resize_file(file(name, ""), 205 * os::kMebibyte);
  expect_refusal({"check", "-f", "large", "-f", "e.yaml"}, "limit of 1024 MiB");

  const std::string tenth =
      file("tenth.yaml", repeated("{apiVersion: v1, kind: Pod, metadata: {name: a}}\n---\n", 100'000));
  std::filesystem::create_directory(folder() / "many");
  for (int i = 0; i < 10; ++i)
    std::filesystem::create_hard_link(folder() / tenth, folder() / format("many/{}.yaml", i));
  expect_refusal({"template", "-f", "many", "-f", file("one.yaml", note_text("a"))},
                 "limit of 1000000 objects");
}

TEST_F(InputLimits, OnNestingAndAliases) {
  for (const char* opening : {"[", "{", "- ", "? ", R"({"a":)"}) {
    EXPECT_TRUE(refuses_file(repeated(opening, 1'000'000), "200 levels")) << opening;
  }
  std::string laughs = "a0: &a0 [ha]\n";
  for (int i = 1; i < 60; ++i) laughs += format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
  EXPECT_TRUE(refuses_file(laughs, "32 MiB"));
}

TEST_F(InputLimits, ThatAllowTooMuchForTheMachineEndInAClearError) {
  EXPECT_THAT(capped({"check", "-f", "/dev/zero"}, 256).err, HasSubstr("error[out-of-memory]"));
}

TEST_F(InputLimits, OnTheSizeOfADownloadOrAReply) {
  const test::WebReply bomb{.body = output_of("head -c 257M /dev/zero | gzip -1"),
                            .headers = {{"Content-Encoding", "gzip"}}};
  const test::WebServer site{[&](const test::WebRequest& request) {
    return request.target == "/bomb" ? bomb : test::WebReply{.status = 302, .headers = {{"Location", "/"}}};
  }};
  EXPECT_TRUE(refuses({"check", "-f", site.url() + "/bomb"}, "256 MiB"));
  EXPECT_TRUE(refuses({"check", "-f", site.url()}, "10 redirects"));
  EXPECT_TRUE(refuses_reply({.body = std::string(257 * os::kMebibyte, ' ')}, "256 MiB"));
}

TEST_F(InputLimits, OnWhatAReplyHolds) {
  EXPECT_TRUE(refuses_reply({.body = repeated("[", 1'000'000)}, "256 levels"));
  EXPECT_TRUE(refuses_reply({.body = "[" + repeated("1,", 6 * limits::kValues) + "1]"}, "5000000 values"));
  EXPECT_TRUE(refuses_reply(
      {.body = R"({"metadata": {"continue": "ever"}, "items": [)" + repeated("{},", 100'000) + "{}]}"},
      "500000 objects"));
  test::WebReply wordy;
  for (int i = 0; i < 100; ++i) wordy.headers.emplace("Warning", std::string(4000, 'a'));
  EXPECT_TRUE(refuses_reply(wordy, "256 KiB"));
}

TEST_F(InputLimits, OnAWatchEventEndTheWatchAndTheObjectIsAskedForInstead) {
  for (const std::string& event : {std::string(limits::kWatchEvent + 1, 'a'), repeated("[", 1000) + "\n"}) {
    Json pod = parse_json(R"({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}})").value();
    const std::string manifest = file("pod.json", to_json(pod));
    make_at(pod, "metadata.resourceVersion") = "1";
    const test::WebServer server{[&](const test::WebRequest& request) -> test::WebReply {
      if (contains(request.target, "watch=true")) {
        if (contains(request.target, "/pods?")) make_at(pod, "status.phase") = "Succeeded";
        return {.body = event, .stay_open = true};
      }
      if (contains(request.target, "/pods/a")) return {.body = to_json(pod)};
      return {.body = R"({"kind": "APIVersions", "versions": ["v1"], "items": [], "resources": [
          {"name": "pods", "kind": "Pod", "namespaced": true, "verbs": ["list", "watch", "patch"]}]})"};
    }};
    connect_to(server.url());
    EXPECT_TRUE(succeeded(capped({"apply", "--timeout=20s", "-f", manifest})));
  }
}

TEST_F(InputLimits, OnTheOutputOfOtherPrograms) {
  stand_in_for("kustomize", "exec yes");
  EXPECT_TRUE(refuses({"check", "-k", "."}, "256 MiB"));
  stand_in_for("helm", R"(
    [ "$1" = version ] && exec echo v4.0.0
    for word; do case $word in --output-dir=*) mkdir "${word#*=}" && cd "${word#*=}" ;; esac; done
    truncate -s 150M a b c d e f g h)");
  EXPECT_TRUE(refuses({"check", "--chart", chart("c", {})}, "256 MiB"));
  const test::WebServer server{[](const test::WebRequest&) { return test::WebReply{}; },
                               test::self_signed("api")};
  connect_to(server.url(), "{exec: {apiVersion: client.authentication.k8s.io/v1, command: 'yes'}}");
  EXPECT_TRUE(refuses({"list"}, "1 MiB"));
}

TEST_F(InputLimits, OnAChartWithItsSubcharts) {
  std::filesystem::resize_file(file("big/zeros", ""), std::size_t{4} << 30);
  chart("parent", {{"charts/.keep", ""}});
  output_of("tar -c big | head -c 20480 | gzip > parent/charts/big.tgz");
  EXPECT_TRUE(refuses({"check", "--chart", "parent/charts/big.tgz"}, "256 MiB"));
  EXPECT_TRUE(refuses({"check", "--chart", "parent"}, "256 MiB"));

  std::string path = "c";
  for (int depth = 0; depth < 10; ++depth, path += "/charts/c") {
    chart(path, {{"ballast", std::string(100'000, 'a')}},
          "dependencies: [" + repeated("{name: c, alias: d},", 10) + "]");
  }
  EXPECT_TRUE(refuses({"check", "--chart", "c"}, "256 MiB"));

  chart("circle", {{"ballast", std::string(1'000'000, 'a')}});
  output_of("ln -s . circle/a && ln -s . circle/b");
  EXPECT_TRUE(refuses({"check", "--chart", "circle"}, "256 MiB"));
}

// A zstd frame of lines that each start with this many blanks, four bytes standing for 128 KiB of them.
std::string padded_inventory(std::size_t lines, std::size_t mebibytes) {
  const auto block = [](std::size_t size, std::size_t type_and_end, std::string_view content) {
    const std::size_t header = size << 3 | type_and_end;
    return std::string{static_cast<char>(header), static_cast<char>(header >> 8),
                       static_cast<char>(header >> 16)}
        .append(content);
  };
  constexpr std::string_view kEntry = "{\"kind\": \"Pod\", \"name\": \"a\"}\n";
  std::string frame{"\x28\xB5\x2F\xFD\x00\x38", 6};
  for (std::size_t line = 0; line < lines; ++line) {
    for (std::size_t i = 0; i < 8 * mebibytes; ++i) frame += block(128 << 10, 2, " ");
    frame += block(kEntry.size(), 0, kEntry);
  }
  return frame + block(0, 1, "");
}

TEST_F(Limits, OnARecordAndAHelmRelease) {
  ASSERT_TRUE(succeeded(keelson({"apply", "--name", "shop", "-f", "-"}, note_text("a"))));
  const auto store = [&](const std::string& inventory) {
    patch("Secret", "keelson.shop", format("data: {{inventory: '{}'}}", base64_encode(inventory)));
  };
  store(padded_inventory(1, 4096));
  EXPECT_TRUE(refuses({"status", "--name", "shop"}, "8 MiB"));
  store(padded_inventory(1024, 4));
  EXPECT_TRUE(refuses({"status", "--name", "shop"}, "512 MiB"));

  put(
      format("{{apiVersion: v1, kind: Secret, stringData: {{release: '{}'}}, metadata: {{name: old, labels: "
             "{{owner: helm, name: old, version: '1', status: deployed}}}}}}",
             base64_encode(output_of("head -c 65M /dev/zero | gzip -1"))));
  EXPECT_TRUE(refuses({"adopt", "--helm", "old"}, "64 MiB"));
}

TEST_F(Limits, WhatIsNestedAsDeeplyAsAllowedGoesThroughEveryCommand) {
  const auto bundle = [&](std::string_view leaf_type, std::string_view leaf) {
    constexpr std::size_t kSchemas = (limits::kNesting - 11) / 2, kMaps = limits::kNesting - 3;
    const std::string schema = repeated("a: {type: object, properties: {", kSchemas) +
                               format("a: {{{}}}", leaf_type) + repeated("}}", kSchemas);
    const std::string spec =
        format("{}{}{}, free: {}{}{}", repeated("a: {", kSchemas) + "a: ", leaf, repeated("}", kSchemas),
               repeated("{a: ", kMaps + 1), leaf, repeated("}", kMaps + 1));
    return file("deep.yaml",
                crd_text("Widget", schema + ", free: {x-kubernetes-preserve-unknown-fields: true}") +
                    "---\n" + instance_text("Widget", spec));
  };
  sandbox();
  for (const Words& command : {Words{"check"}, Words{"split", "--out", "parts"}, Words{"crds", "convert"},
                               Words{"plan"}, Words{"apply", "--name", "deep"}}) {
    Words arguments = command;
    arguments.insert(arguments.end(), {"-f", bundle("type: integer", "1")});
    EXPECT_TRUE(succeeded(capped(arguments))) << command.front();
  }
  const std::string changed = bundle("type: integer, maximum: 5", "2");
  EXPECT_THAT(capped({"diff", "--name", "deep", "-f", changed}).out, HasSubstr("a: 2"));
  EXPECT_TRUE(succeeded(capped({"apply", "--name", "deep", "-f", changed})));
  EXPECT_TRUE(succeeded(capped({"status", "--name", "deep"})));
  EXPECT_TRUE(succeeded(capped({"rollback", "--name", "deep"})));
  EXPECT_TRUE(succeeded(capped({"delete", "--name", "deep"})));
}

}  // namespace
}  // namespace keelson::e2e
