# An addition to the shop, which installs only where cert-manager is.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: web
spec:
  secretName: web-tls
  dnsNames: [shop.example.com]
  issuerRef: {kind: ClusterIssuer, name: public}
