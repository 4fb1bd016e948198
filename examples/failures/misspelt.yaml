# `ports` is misspelt.
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  selector: {app: web}
  prots:
    - port: 80
