# A small operator and its first instance, in an order that kubectl cannot install in one run.
# The sandbox.keelson.dev annotation makes the simulated Pod take as long to start as a real one might.
apiVersion: v1
kind: Namespace
metadata:
  name: harbour
---
# This comes before its CRD, and has to pass a webhook that nothing serves yet.
apiVersion: harbour.example.com/v1
kind: Berth
metadata:
  name: north-quay
  namespace: harbour
spec:
  lengthMetres: 120
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: berths.harbour.example.com
spec:
  group: harbour.example.com
  scope: Namespaced
  names: {kind: Berth, plural: berths}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [lengthMetres]
              properties:
                lengthMetres: {type: integer, minimum: 1}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: harbourmaster
webhooks:
  - name: berths.harbour.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    clientConfig:
      service: {namespace: harbour, name: harbourmaster, path: /validate}
    rules:
      - apiGroups: [harbour.example.com]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [berths]
---
apiVersion: v1
kind: Service
metadata:
  name: harbourmaster
  namespace: harbour
spec:
  selector: {app: harbourmaster}
  ports:
    - {port: 443, targetPort: 8443}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: harbourmaster
  namespace: harbour
spec:
  selector:
    matchLabels: {app: harbourmaster}
  template:
    metadata:
      labels: {app: harbourmaster}
      annotations:
        sandbox.keelson.dev/start-delay: 2s
    spec:
      containers:
        - name: harbourmaster
          image: example.com/harbourmaster:1.0
          ports:
            - containerPort: 8443
