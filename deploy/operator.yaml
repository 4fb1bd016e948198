# The module operator. `./dev image` makes the image named below; docs/installing.md says how to push it.
apiVersion: v1
kind: Namespace
metadata:
  name: keelson-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: keelson-operator
  namespace: keelson-system
---
# Modules may hold any kind, roles included. docs/operator.md lists what a narrower role needs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: keelson-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: cluster-admin
subjects:
- kind: ServiceAccount
  name: keelson-operator
  namespace: keelson-system
---
# It has no data here, so that applying this file again leaves your settings alone.
apiVersion: v1
kind: ConfigMap
metadata:
  name: addon-operator
  namespace: keelson-system
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: keelson-operator
  namespace: keelson-system
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: keelson-operator
  template:
    metadata:
      labels:
        app.kubernetes.io/name: keelson-operator
    spec:
      serviceAccountName: keelson-operator
      # The pause container then collects any process that a hook leaves behind.
      shareProcessNamespace: true
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: keelson-operator
      containers:
      - name: operator
        image: localhost/keelson-operator:0.1.0
        command: [keelson, operator, --modules=/modules, "--listen=:9650"]
        env:
        - name: HOME
          value: /tmp
        ports:
        - name: http
          containerPort: 9650
        livenessProbe:
          httpGet: {path: /healthz, port: http}
          timeoutSeconds: 6
        readinessProbe:
          httpGet: {path: /readyz, port: http}
          periodSeconds: 5
          timeoutSeconds: 6
        resources:
          requests: {cpu: 50m, memory: 128Mi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
        volumeMounts:
        - name: scratch
          mountPath: /tmp
      volumes:
      - name: scratch
        emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: keelson-operator
  namespace: keelson-system
  labels:
    app.kubernetes.io/name: keelson-operator
spec:
  # Each replica is scraped by itself, and most needs to be while it is not ready.
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: keelson-operator
  ports:
  - name: http
    port: 9650
    targetPort: http
