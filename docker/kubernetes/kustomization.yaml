# docs/deployment.md has the steps, and the keys of the Secret `graph-os` that you make.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - disruption-budget.yaml
  - network-policy.yaml
  - services.yaml
  - statefulset.yaml

images:
  - name: graph-os
    newName: registry.example.com/graph-os
    newTag: node

configMapGenerator:
  # Settings are read at the start, so a change gives this a new name, which replaces the pods.
  - name: graph-os-config
    files: [config.json]
  # The catalog is read again in place.
  - name: graph-os-fleet
    files: [mcp_config.json]
    options: {disableNameSuffixHash: true}
