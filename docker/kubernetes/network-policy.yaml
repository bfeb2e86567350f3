# The pods speak plain HTTP, so only each other and the namespaces that you label may reach them:
# those of the ingress controller and of Prometheus.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: graph-os
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: graph-os}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: graph-os}
        - namespaceSelector:
            matchLabels: {graph-os-access: "true"}
      ports:
        - port: http
