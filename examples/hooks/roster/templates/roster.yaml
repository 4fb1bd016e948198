apiVersion: v1
kind: ConfigMap
metadata:
  name: roster
data:
  members: {{ .Values.roster.members | join " " | quote }}
