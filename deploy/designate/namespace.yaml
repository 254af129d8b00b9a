# Written by "npm run manifests". Change it with a kustomize overlay, not here.
apiVersion: v1
kind: Namespace
metadata:
  name: evenkeel-designate
  labels:
    app.kubernetes.io/instance: evenkeel-designate
    app.kubernetes.io/managed-by: evenkeel
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
    config.kubernetes.io/local-config: "false"
