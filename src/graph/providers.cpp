#include "graph/providers.hpp"

#include <algorithm>
#include <array>

namespace keelson::graph {
namespace {

struct Provider {
  std::string_view group;  // It stands for the groups under it too, unless they have a row of their own.
  std::string_view project;
};

constexpr std::array kProviders{
    Provider{"actions.github.com", "Actions Runner Controller"},
    Provider{"argoproj.io", "Argo CD, Workflows, Rollouts or Events"},
    Provider{"autoscaling.k8s.io", "the Vertical Pod Autoscaler"},
    Provider{"bitnami.com", "Sealed Secrets"},
    Provider{"ceph.rook.io", "Rook"},
    Provider{"cert-manager.io", "cert-manager"},
    Provider{"cilium.io", "Cilium"},
    Provider{"cluster.x-k8s.io", "Cluster API"},
    Provider{"configuration.konghq.com", "the Kong Ingress Controller"},
    Provider{"crossplane.io", "Crossplane or one of its providers"},
    Provider{"elbv2.k8s.aws", "the AWS Load Balancer Controller"},
    Provider{"eventing.knative.dev", "Knative Eventing"},
    Provider{"external-secrets.io", "the External Secrets Operator"},
    Provider{"externaldns.k8s.io", "ExternalDNS"},
    Provider{"gatekeeper.sh", "Gatekeeper"},
    Provider{"gateway.envoyproxy.io", "Envoy Gateway"},
    Provider{"gateway.networking.k8s.io", "Gateway API"},
    Provider{"grafana.integreatly.org", "the Grafana Operator"},
    Provider{"istio.io", "Istio"},
    Provider{"k8s.cni.cncf.io", "Multus"},
    Provider{"k8s.elastic.co", "Elastic Cloud on Kubernetes"},
    Provider{"karpenter.k8s.aws", "Karpenter"},
    Provider{"karpenter.sh", "Karpenter"},
    Provider{"keda.sh", "KEDA"},
    Provider{"kubeflow.org", "Kubeflow"},
    Provider{"kubevirt.io", "KubeVirt"},
    Provider{"kyverno.io", "Kyverno"},
    Provider{"linkerd.io", "Linkerd"},
    Provider{"longhorn.io", "Longhorn"},
    Provider{"metallb.io", "MetalLB"},
    Provider{"monitoring.coreos.com", "the Prometheus Operator"},
    Provider{"monitoring.grafana.com", "the Grafana Agent Operator"},
    Provider{"openshift.io", "OpenShift"},
    Provider{"opentelemetry.io", "the OpenTelemetry Operator"},
    Provider{"operator.victoriametrics.com", "the VictoriaMetrics Operator"},
    Provider{"operators.coreos.com", "the Operator Lifecycle Manager"},
    Provider{"postgresql.cnpg.io", "CloudNativePG"},
    Provider{"projectcalico.org", "Calico"},
    Provider{"projectcontour.io", "Contour"},
    Provider{"rabbitmq.com", "the RabbitMQ operators"},
    Provider{"ray.io", "KubeRay"},
    Provider{"secrets-store.csi.x-k8s.io", "the Secrets Store CSI Driver"},
    Provider{"serving.knative.dev", "Knative Serving"},
    Provider{"serving.kserve.io", "KServe"},
    Provider{"snapshot.storage.k8s.io", "the CSI external-snapshotter"},
    Provider{"strimzi.io", "Strimzi"},
    Provider{"tekton.dev", "Tekton"},
    Provider{"toolkit.fluxcd.io", "Flux"},
    Provider{"traefik.io", "Traefik"},
    Provider{"trust.cert-manager.io", "trust-manager"},
    Provider{"velero.io", "Velero"},
};

}  // namespace

std::optional<std::string_view> project_providing(std::string_view group) {
  while (true) {
    const auto found = std::ranges::find(kProviders, group, &Provider::group);
    if (found != kProviders.end()) return found->project;
    const auto dot = group.find('.');
    if (dot == std::string_view::npos) return std::nullopt;
    group.remove_prefix(dot + 1);
  }
}

}  // namespace keelson::graph
