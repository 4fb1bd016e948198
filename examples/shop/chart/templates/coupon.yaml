apiVersion: shop.example.com/v1
kind: Coupon
metadata:
  name: {{ .Release.Name }}
spec:
  percent: {{ .Values.percent }}
