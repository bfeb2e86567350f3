apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: graph-os
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: graph-os}
