# Written by "npm run manifests". Change it with a kustomize overlay, not here.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - crds.yaml
  - namespace.yaml
  - engine.yaml
configurations:
  - namespace-fields.yaml
