# For your Ingress or Gateway. It needs no session affinity.
apiVersion: v1
kind: Service
metadata:
  name: graph-os
spec:
  selector: {app.kubernetes.io/name: graph-os}
  ports:
    - {name: http, port: 9000, targetPort: http}
---
# Names each pod, so that Prometheus finds it also while it is not ready.
apiVersion: v1
kind: Service
metadata:
  name: graph-os-replicas
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: graph-os}
  ports:
    - {name: http, port: 9000, targetPort: http}
