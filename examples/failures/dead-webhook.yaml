# A webhook whose Service does not exist. It sees only ConfigMaps with the label below.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: old-policy
webhooks:
  - name: check.policy.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service: {namespace: policy, name: policy}
    objectSelector:
      matchLabels: {example.com/checked: "true"}
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE, UPDATE]}
