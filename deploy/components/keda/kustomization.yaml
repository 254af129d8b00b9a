# Scales the workers from zero, on the gateways' count of objects that are due or running.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - keda.yaml
patches:
  # Otherwise each apply would set the count back.
  - target: { kind: Deployment, name: evenkeel-worker }
    patch: '[{ "op": "remove", "path": "/spec/replicas" }]'
replacements:
  - source: { kind: Deployment, name: evenkeel-gateway, fieldPath: metadata.namespace }
    targets:
      - select: { name: evenkeel-keda }
        fieldPaths: [metadata.namespace]
        options: { create: true }
      - select: { kind: ScaledObject, name: evenkeel-keda }
        fieldPaths: [spec.triggers.0.metadata.url]
        options: { delimiter: ., index: 1 }
configurations:
  - namespace-guard.yaml
