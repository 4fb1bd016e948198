# One object of each kind that has a conversion, as it was written for a cluster of its day.
apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata: {name: relics.example.k8s.io}
spec:
  group: example.k8s.io
  version: v1
  names: {kind: Relic, plural: relics}
  subresources: {status: {}}
  additionalPrinterColumns: [{name: Age, type: date, JSONPath: .metadata.creationTimestamp}]
  validation:
    openAPIV3Schema:
      properties:
        apiVersion: {description: Untyped.}
        metadata: {type: object, description: Too much., properties: {name: {maxLength: 20}, labels: {}}}
        spec:
          properties:
            size: {type: integer, minimum: 1, unheardOf: true}
            port: {oneOf: [{type: string}, {type: integer}]}
            either: {oneOf: [{type: string}, {type: object}]}
            list: {type: array}
            parts: {type: array, items: {type: object, properties: {name: {type: string}}}}
            open: {type: object, additionalProperties: true}
          anyOf: [{required: [size]}, {properties: {weight: {minimum: 0}}}]
---
apiVersion: example.k8s.io/v1
kind: Relic
metadata: {name: vase}
undeclared: {a: 1}
spec:
  size: 2
  port: http
  either: {a: {b: 1}}
  list: [1, {a: [b]}]
  parts: [{name: lid, undeclared: {a: 1}}]
  open: {a: {b: {c: 1}}}
  weight: {grams: 3}
  undeclared: [{a: 1}]
---
apiVersion: extensions/v1beta1
kind: Deployment
metadata: {name: old}
spec:
  replicas: 0
  rollbackTo: {revision: 1}
  template:
    metadata: {labels: {app: deployment}, creationTimestamp: null}
    spec:
      containers:
      - name: main
        image: example.com/main
        env: [{name: A, value: one}, {name: A, value: $(A) two}]
        ports: [{containerPort: 80}, {containerPort: 80, protocol: TCP}]
---
apiVersion: extensions/v1beta1
kind: DaemonSet
metadata: {name: old}
spec:
  templateGeneration: 1
  template:
    metadata: {labels: {app: daemons}}
    spec: {containers: [{name: main, image: example.com/main}]}
---
apiVersion: apps/v1beta1
kind: StatefulSet
metadata: {name: old}
spec:
  replicas: 0
  serviceName: old
  template:
    metadata: {labels: {app: stateful}}
    spec: {containers: [{name: main, image: example.com/main}]}
---
apiVersion: batch/v1beta1
kind: CronJob
metadata: {name: old}
spec:
  schedule: "@yearly"
  jobTemplate:
    spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: example.com/main}]}}}
---
apiVersion: extensions/v1beta1
kind: Ingress
metadata: {name: old}
spec:
  backend: {serviceName: old, servicePort: 80}
  rules: [{host: example.com, http: {paths: [{backend: {serviceName: old, servicePort: web}}]}}]
---
apiVersion: extensions/v1beta1
kind: NetworkPolicy
metadata: {name: old}
spec: {podSelector: {}}
---
apiVersion: policy/v1beta1
kind: PodDisruptionBudget
metadata: {name: old}
spec: {minAvailable: 1, selector: {}}
---
apiVersion: autoscaling/v2beta1
kind: HorizontalPodAutoscaler
metadata: {name: old}
spec:
  scaleTargetRef: {apiVersion: extensions/v1beta1, kind: Deployment, name: old}
  maxReplicas: 2
  metrics:
  - {type: Resource, resource: {name: cpu, targetAverageUtilization: 50}}
  - {type: ContainerResource, containerResource: {name: memory, container: main, targetAverageValue: 1Gi}}
  - {type: Pods, pods: {metricName: packets, targetAverageValue: 1k, selector: {matchLabels: {a: b}}}}
  - {type: Object, object: {target: {apiVersion: v1, kind: Service, name: old}, metricName: hits,
      targetValue: 2}}
  - {type: External, external: {metricName: queue, metricSelector: {matchLabels: {a: b}}, targetValue: 3}}
---
apiVersion: rbac.authorization.k8s.io/v1beta1
kind: Role
metadata: {name: old}
rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1beta1
kind: RoleBinding
metadata: {name: old}
roleRef: {kind: Role, name: old}
subjects: [{kind: User, name: someone}, {kind: ServiceAccount, name: default}]
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingWebhookConfiguration
metadata: {name: old}
webhooks:
- {name: old.example.com, clientConfig: {caBundle: Cg==, service: {namespace: default, name: old}}}
- {name: old.example.com, clientConfig: {service: {namespace: default, name: old}}, sideEffects: Some}
---
apiVersion: apiregistration.k8s.io/v1beta1
kind: APIService
metadata: {name: v1.old.example.com}
spec: {group: old.example.com, version: v1, groupPriorityMinimum: 100, versionPriority: 10}
---
apiVersion: scheduling.k8s.io/v1beta1
kind: PriorityClass
metadata: {name: old}
value: 10
---
apiVersion: storage.k8s.io/v1beta1
kind: StorageClass
metadata: {name: old}
provisioner: example.com/disks
---
apiVersion: discovery.k8s.io/v1beta1
kind: EndpointSlice
metadata: {name: old}
addressType: IPv4
endpoints: [{addresses: [192.0.2.1], topology: {kubernetes.io/hostname: one, topology.kubernetes.io/zone: a}}]
---
apiVersion: flowcontrol.apiserver.k8s.io/v1beta1
kind: PriorityLevelConfiguration
metadata: {name: old}
spec: {type: Limited, limited: {assuredConcurrencyShares: 5, limitResponse: {type: Reject}}}
