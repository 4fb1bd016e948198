# The annotations make the sandbox act out a container that crashes.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
      annotations:
        sandbox.keelson.dev/behavior: crash-loop
        sandbox.keelson.dev/logs: "fatal: DATABASE_URL is not set"
    spec:
      containers:
        - name: worker
          image: example.com/worker:1.0
