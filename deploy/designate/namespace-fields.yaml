# Written by "npm run manifests". Change it with a kustomize overlay, not here.
# What an overlay's "namespace" must change beyond kustomize's own list.
namespace:
  # Any value but "false" leaves the Namespace out of the output, so one that you name is never relabelled or deleted.
  - { kind: Namespace, path: metadata/annotations/config.kubernetes.io\/local-config }
nameReference:
  - kind: Namespace
    fieldSpecs:
      - { group: admissionregistration.k8s.io, path: webhooks/namespaceSelector/matchExpressions/values }
      - { group: admissionregistration.k8s.io, path: webhooks/namespaceSelector/matchLabels/kubernetes.io\/metadata.name }
