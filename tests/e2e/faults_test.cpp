#include <algorithm>
#include <array>
#include <list>
#include <optional>
#include <string>
#include <string_view>

#include "cluster/resources.hpp"
#include "e2e/app_fixture.hpp"
#include "kube/connect.hpp"

namespace keelson::e2e {
namespace {

// Holds an install, an upgrade and a delete in their middle, so that one fault strikes all three. Each run is
// a ServiceAccount's, since an administrator would pass a server whose authorisation is not warm yet.
class Faults : public AppFixture {
 protected:
  enum class Operation { Install, Upgrade, Delete };
  enum class Login { Plugin, TokenFile };

  Faults() {
    use_fresh_sandbox({.faulty_network = true});
    put(R"(
{apiVersion: v1, kind: ServiceAccount, metadata: {name: deployer}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: deployer},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin},
 subjects: [{kind: ServiceAccount, name: deployer, namespace: $NS}]}
)");
    issue_token("first");
  }

  // From now on the plugin and the token file give a token that lasts as long as this Secret.
  void issue_token(const std::string& secret) {
    put(format("{{apiVersion: v1, kind: Secret, metadata: {{name: {}}}}}", secret));
    Json request;
    make_at(request, "spec.boundObjectRef") =
        JsonObject{{"apiVersion", "v1"}, {"kind", "Secret"}, {"name", secret}};
    const auto reply = api().send(
        {"POST", expand("/api/v1/namespaces/$NS/serviceaccounts/deployer/token"), to_json(request)});
    const std::string token = string_at(parse_json(reply.value().body).value(), "status.token");
    file(secret + ".token", token);
    rename(os::Path{file("next", token)}, folder() / "token");
  }

  std::string kubeconfig_with(const std::string& name, const Json& user) {
    return file(
        name + ".kubeconfig",
        sandbox::kubeconfig_text(sandbox().server(), {.certificate = sandbox().authority()}, name, user));
  }

  void begin_runs(std::initializer_list<Login> logins = {Login::Plugin}) {
    for (const Login login : logins) {
      for (const Operation operation : {Operation::Install, Operation::Upgrade, Operation::Delete}) {
        constexpr std::array kNames{"install", "upgrade", "delete"};
        apps_.push_back({format("{}-by-{}", kNames.at(static_cast<std::size_t>(operation)),
                                login == Login::Plugin ? "plugin" : "file"),
                         operation, login});
      }
    }
    for (App& app : apps_) {
      if (app.operation != Operation::Install) start(app, "apply", bundle(app, 1, "run"));
    }
    for (App& app : apps_) {
      if (app.run) {
        ASSERT_TRUE(succeeded(app.run->wait()));
      }
      if (app.operation == Operation::Delete) {
        patch(widget_kind(app), app.in("w1"), "{metadata: {finalizers: [example.com/hold]}}");
        start(app, "delete");
      } else {
        start(app, "apply", bundle(app, 2, "never-ready"));
      }
    }
    for (App& app : apps_) await_middle(app);
  }

  // How often the app's run has called its plugin.
  std::size_t logins_of(const std::string& app) {
    return os::read_file(folder() / (app + ".logins")).value_or("").size();
  }

  void expect_all_to_end_well() {
    mark();
    for (const App& app : apps_) let_go_on(app);
    for (App& app : apps_) EXPECT_TRUE(succeeded(app.run->wait())) << app.name;
    ASSERT_TRUE(sandbox().cut_connections().has_value());  // Our own may be stalled.
    for (const App& app : apps_) {
      SCOPED_TRACE(app.name);
      // The fault came before the writes that had to wait.
      EXPECT_TRUE(std::ranges::any_of(requests(), [&](const sandbox::AuditedRequest& request) {
        return request.is_write() && request.ns == app.name && request.user.ends_with(":deployer") &&
               request.resource == (app.operation == Operation::Delete ? "deployments" : "widgets");
      }));
      if (app.operation == Operation::Delete) {
        EXPECT_FALSE(exists("CustomResourceDefinition", "widgets." + app.group()));
        EXPECT_FALSE(exists("Namespace", app.name));
      } else {
        expect_second_release(app);
      }
    }
  }

 private:
  // It has a namespace and an API group of its own name.
  struct App {
    std::string name;
    Operation operation;
    Login login;
    std::optional<Running> run;
    std::string pod;

    std::string in(std::string_view object) const { return format("{}/{}", name, object); }
    std::string group() const { return name + ".example.com"; }
  };

  static std::string widget_kind(const App& app) { return "Widget." + app.group(); }

  // The Widget is written after the Deployment is ready, and deleted before it.
  static std::string bundle(const App& app, int release, std::string_view behavior) {
    const std::string after_web = format(
        ", annotations: {{config.kubernetes.io/depends-on: apps/namespaces/{}/Deployment/web}}", app.name);
    std::string text = widget_crd() + workload("web", behavior) + config("kept", std::to_string(release)) +
                       config(format("c{}", release)) + widget(format("w{}", release), after_web);
    for (std::size_t at = 0; (at = text.find("$GROUP", at)) != std::string::npos;)
      text.replace(at, 6, app.group());
    return text;
  }

  // It names no expiry, so only a refusal makes keelson call it again.
  Json plugin_for(const App& app) {
    const std::string script = format(R"(#!/bin/sh
printf . >>{0}/{1}.logins
echo "{{apiVersion: client.authentication.k8s.io/v1, kind: ExecCredential,
  status: {{token: $(cat {0}/token)}}}}"
)",
                                      folder().string(), app.name);
    file(app.name + ".logins", "");
    return JsonObject{{"apiVersion", "client.authentication.k8s.io/v1"},
                      {"interactiveMode", "Never"},
                      {"command", file(app.name + ".plugin", script, os::Access::Program)}};
  }

  void start(App& app, const std::string& command, const std::string& manifests = {}) {
    const Json user = app.login == Login::Plugin ? JsonObject{{"exec", plugin_for(app)}}
                                                 : JsonObject{{"tokenFile", (folder() / "token").string()}};
    Words words = on_shop(command, {"-n", app.name, "--kubeconfig", kubeconfig_with(app.name, user)});
    if (!manifests.empty()) words.insert(words.end(), {"-f", "-"});
    app.run.emplace(start_keelson(words, manifests));
  }

  void await_middle(App& app) {
    if (app.operation == Operation::Delete) {
      await(widget_kind(app), app.in("w1"), is_terminating);
      return;
    }
    const auto is_held = [](const Json& pod) {
      return annotation(pod, "sandbox.keelson.dev/behavior") == "never-ready" &&
             text_at(pod, "status.phase") == "Running";
    };
    eventually("a Pod to be held", [&] {
      const auto pods = api().list({cluster::resources::kPods, app.name}).value().items;
      if (const auto held = std::ranges::find_if(pods, is_held); held != pods.end())
        app.pod = key_of(*held).name;
      return !app.pod.empty();
    });
  }

  // On a new connection, which no fault has touched.
  void let_go_on(const App& app) {
    const auto connected = kube::connect(runtime(), sandbox().connection());
    cluster::Api fresh{loop(), *connected.value().cluster};
    const bool deletes = app.operation == Operation::Delete;
    Json change;
    make_at(change, deletes ? "metadata.finalizers" : "metadata.annotations") = nullptr;
    const cluster::Target gate =
        deletes ? cluster::Target{{app.group(), "v1", "Widget", "widgets"}, app.name, "w1"}
                : cluster::Target{cluster::resources::kPods, app.name, app.pod};
    ASSERT_TRUE(fresh.patch(gate, cluster::Patch::Merge, change).has_value());
  }

  void expect_second_release(const App& app) {
    EXPECT_EQ(value_in(app.in("kept")), "2");
    EXPECT_TRUE(exists("ConfigMap", app.in("c2")));
    EXPECT_TRUE(exists(widget_kind(app), app.in("w2")));
    EXPECT_FALSE(exists("ConfigMap", app.in("c1")));
    EXPECT_FALSE(exists(widget_kind(app), app.in("w1")));
    EXPECT_FALSE(exists("Lease", app.in(kHead)));
    const int revision = app.operation == Operation::Install ? 1 : 2;
    EXPECT_THAT(shop("status", {"-n", app.name}),
                succeeds_saying(format(
                    "5 of 5 objects ready (1 not verified); no drift; revision {}, deployed", revision)));
  }

  std::list<App> apps_;
};

TEST_F(Faults, RunsOutliveARestartOfTheApiServer) {
  ASSERT_NO_FATAL_FAILURE(begin_runs());
  ASSERT_TRUE(sandbox().restart_api_server().has_value());
  expect_all_to_end_well();
}

TEST_F(Faults, RunsOutliveCutConnections) {
  ASSERT_NO_FATAL_FAILURE(begin_runs());
  ASSERT_TRUE(sandbox().cut_connections().has_value());
  expect_all_to_end_well();
}

TEST_F(Faults, RunsOutliveSilentlyStalledConnections) {
  ASSERT_NO_FATAL_FAILURE(begin_runs());
  ASSERT_TRUE(sandbox().stall_connections().has_value());
  expect_all_to_end_well();
}

TEST_F(Faults, RunsOutliveTheirToken) {
  ASSERT_NO_FATAL_FAILURE(begin_runs({Login::Plugin, Login::TokenFile}));
  issue_token("second");
  remove("Secret", "first");
  // The server remembers a good token for ten seconds.
  const Json holder = JsonObject{{"tokenFile", (folder() / "first.token").string()}};
  const auto expired = kube::connect(runtime(), {.kubeconfig = kubeconfig_with("expired", holder)});
  eventually("the first token to be refused", [&] {
    const auto reply = expired.value().cluster->send({.path = "/api"});
    return reply && reply->status == 401;
  });

  expect_all_to_end_well();

  for (const char* app : {"install-by-plugin", "upgrade-by-plugin", "delete-by-plugin"})
    EXPECT_EQ(logins_of(app), 2U) << app;
}

}  // namespace
}  // namespace keelson::e2e
