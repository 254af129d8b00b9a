# Lets OpenShift choose Valkey's user.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: { kind: Deployment, name: evenkeel-valkey }
    patch: '[{ "op": "remove", "path": "/spec/template/spec/securityContext/runAsUser" }]'
