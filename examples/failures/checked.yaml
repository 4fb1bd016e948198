# The webhook of dead-webhook.yaml sees this object.
apiVersion: v1
kind: ConfigMap
metadata:
  name: checked
  labels: {example.com/checked: "true"}
