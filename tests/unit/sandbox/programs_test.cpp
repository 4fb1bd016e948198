#include "sandbox/programs.hpp"

#include <gmock/gmock.h>

#include <map>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "os/http_server.hpp"
#include "os/process.hpp"
#include "sandbox/configuration.hpp"
#include "sandbox/releases.hpp"

namespace keelson::sandbox {
namespace {

using testing::HasSubstr;

std::string program_of_version(std::string_view version) {
  return format("#!/bin/sh\necho Kubernetes v{}\n", version);
}

// A loopback server laid out as the projects' release sites are.
class ProgramsTest : public testing::Test {
 protected:
  ProgramsTest() {
    server.spawn([this] {
      os::serve_connections(runtime, port.holder, [this](os::Socket& socket) {
        os::HttpConnection connection{socket, 0};
        while (const auto request = connection.receive()) {
          const auto found = site.find(request->path);
          connection.send(found == site.end() ? os::HttpReply{.status = 404}
                                              : os::HttpReply{.body = found->second});
        }
      });
    });
    site["/kubernetes/stable-1.34.txt"] = "v1.34.3\n";
    for (const char* name : {"kube-apiserver", "kube-controller-manager", "kubectl"}) {
      site[kubernetes_path(name)] = program_of_version("1.34.3");
      site[kubernetes_path(name) + ".sha256"] = sha256_hex(program_of_version("1.34.3"));
    }
    const std::string etcd = format("etcd-v{}-linux-{}", kEtcdRelease, arch);
    publish(format("/etcd/v{}/", kEtcdRelease), etcd + ".tar.gz", etcd + "/etcd", "SHA256SUMS");
  }

  std::string kubernetes_path(std::string_view name) const {
    return format("/kubernetes/v1.34.3/bin/linux/{}/{}", arch, name);
  }

  void write_program(const os::Path& name, std::string_view text) {
    create_directories((home.path() / name).parent_path());
    ASSERT_TRUE(os::write_file(home.path() / name, text, os::Access::Program));
  }

  void write_control_plane(const os::Path& folder, std::string_view version) {
    for (const char* name : {"etcd", "kube-apiserver", "kube-controller-manager"})
      write_program(folder / name, program_of_version(version));
  }

  void publish(const std::string& folder, const std::string& archive, const std::string& entry,
               const std::string& checksums) {
    write_program("staging/" + entry, "#!/bin/sh\n");
    const std::string bytes =
        os::run(runtime, {.program = "tar", .arguments = {"-czf", "-", "-C", home.path() / "staging", entry}})
            ->out;
    site[folder + archive] = bytes;
    site[folder + checksums] =
        format("{}  other.zip\n{}  {}\n", sha256_hex("other"), sha256_hex(bytes), archive);
  }

  Result<Programs> provide(std::string_view version) {
    const ProgramSources sources{.folder = chosen_folder,
                                 .search_path = home.path() / "path",
                                 .cache = home.path() / "cache",
                                 .kubernetes_releases = mirror + "/kubernetes",
                                 .etcd_releases = mirror + "/etcd"};
    return provide_programs(runtime, sources, version, [](const std::string&) {});
  }

  // With a PATH that has no conda client on it.
  os::Exit install_tools() {
    const os::Path path = home.path() / "plain";
    if (create_directory(path)) {
      for (const char* name : {"awk", "bash", "curl", "dpkg", "gzip", "install", "mkdir", "mktemp", "mv",
                               "rm", "sha256sum", "tar"}) {
        create_symlink(os::find_program(name).value(), path / name);
      }
      // Or it would ask Debian for age.
      write_program("plain/age-keygen", "#!/bin/sh\n");
    }
    return *os::run(runtime, {.program = KEELSON_SOURCE_DIR "/scripts/install-tools",
                              .environment = {{"PATH", path},
                                              {"XDG_CACHE_HOME", home.path()},
                                              {"KEELSON_SANDBOX_MIRROR", mirror},
                                              {"no_proxy", "*"}}});
  }

  os::Runtime runtime;
  os::TemporaryFolder home = *os::TemporaryFolder::create();
  os::Port port = *os::listen_on_loopback();
  std::string mirror = loopback_url("http", port.number);
  std::string arch = release_architecture();
  std::string chosen_folder;
  std::map<std::string, std::string> site;
  TaskGroup server{runtime.loop()};
};

TEST_F(ProgramsTest, DownloadsReleasesOnce) {
  const auto programs = provide("");
  ASSERT_TRUE(programs) << join(programs.error().notes, "\n");
  EXPECT_EQ(programs->version, "1.34.3");
  EXPECT_EQ(programs->etcd, home.path() / "cache/1.34/bin/etcd");
  EXPECT_TRUE(programs->kubectl);
  site.clear();
  EXPECT_TRUE(provide("v1.34"));
}

TEST_F(ProgramsTest, KeepsNothingIfAChecksumDiffers) {
  const std::string etcd = format("/etcd/v{0}/etcd-v{0}-linux-{1}.tar.gz", kEtcdRelease, arch);
  for (const std::string& damaged : {kubernetes_path("kube-controller-manager"), etcd}) {
    site.at(damaged) += "\n";
    const auto programs = provide("1.34");
    ASSERT_FALSE(programs);
    EXPECT_THAT(programs.error().notes,
                testing::ElementsAre(HasSubstr(damaged + " does not match its published checksum")));
    EXPECT_TRUE(is_empty(home.path() / "cache"));
    site.at(damaged).pop_back();
  }
}

TEST_F(ProgramsTest, PathServesUnlessAnotherVersionIsAskedFor) {
  write_control_plane("path", "1.31.4-custom");
  EXPECT_EQ(provide("")->version, "1.31.4");
  EXPECT_EQ(provide("1.31")->version, "1.31.4");
  EXPECT_EQ(provide("1.34")->version, "1.34.3");
}

TEST_F(ProgramsTest, AChosenFolderIsNeverPassedOver) {
  write_control_plane("chosen", "1.30.3");
  chosen_folder = home.path() / "chosen";
  EXPECT_EQ(provide("")->version, "1.30.3");
  EXPECT_THAT(provide("1.34").error().message, HasSubstr("holds Kubernetes 1.30.3, not 1.34"));
}

TEST_F(ProgramsTest, PrefersCondaAndFallsBackFromIt) {
  write_control_plane("package/bin", "1.30.3");
  write_program("path/mamba", format("#!/bin/sh\ncase \"$*\" in *kubernetes-server=1.30*) cp -r '{}/package' "
                                     "\"$5\";; *) exit 1;; esac\n",
                                     home.path().string()));
  EXPECT_EQ(provide("1.30")->version, "1.30.3");
  EXPECT_EQ(provide("1.34")->version, "1.34.3");
  EXPECT_THAT(provide("1.27").error().notes,
              testing::ElementsAre(HasSubstr("mamba exited"), HasSubstr("stable-1.27.txt")));
}

TEST_F(ProgramsTest, ToolsForTheTestsAreVerifiedToo) {
  const std::string helm = format("helm-v4.2.0-linux-{}.tar.gz", arch);
  publish("/helm/", helm, format("linux-{}/helm", arch), helm + ".sha256sum");
  publish("/kustomize/kustomize/v5.8.1/", format("kustomize_v5.8.1_linux_{}.tar.gz", arch), "kustomize",
          "checksums.txt");
  for (const auto& [name, version] : {std::pair{"actionlint", "1.7.12"}, {"helmfile", "1.5.2"}}) {
    publish(format("/{}/v{}/", name, version), format("{}_{}_linux_{}.tar.gz", name, version, arch), name,
            format("{}_{}_checksums.txt", name, version));
  }

  const std::string sops = "sops-v3.13.1.linux." + arch;
  site["/sops/v3.13.1/" + sops] = "#!/bin/sh\n";
  site["/sops/v3.13.1/sops-v3.13.1.checksums.txt"] = format("{}  {}\n", sha256_hex("#!/bin/sh\n"), sops);

  site.at("/helm/" + helm) += "\n";
  EXPECT_THAT(install_tools().err, HasSubstr(helm + " does not match its published checksum"));
  EXPECT_TRUE(is_empty(home.path() / "keelson/tools"));

  site.at("/helm/" + helm).pop_back();
  const os::Exit installed = install_tools();
  ASSERT_EQ(installed.code, 0) << installed.err;
  for (const char* name : {"kubectl", "helm", "kustomize", "sops", "actionlint", "helmfile"})
    EXPECT_TRUE(os::find_program(name, trim(installed.out))) << name;
}

TEST(KubeVersions, OnlyPlainSupportedOnesPass) {
  EXPECT_EQ(*parse_release("v1.30.3"), "1.30.3");
  for (const char* text :
       {"", "1", "1.", "1.30.", "1.30.3.1", "2.30", "1.24", "latest", "1.30/..", "1.-30"}) {
    EXPECT_FALSE(parse_release(text)) << text;
  }
}

}  // namespace
}  // namespace keelson::sandbox
