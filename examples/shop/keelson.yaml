apiVersion: keelson.dev/v1
kind: Stack
name: shop
sources:
  - path: v2.yaml
  - chart: ./chart
    release: welcome
    values: {percent: 15}
