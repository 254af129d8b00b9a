# Has cert-manager issue the webhooks' certificate, in place of the gateways. They still register its CA.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - certificates.yaml
patches:
  - target: { kind: Deployment, name: evenkeel-gateway }
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --webhook-cert-dir=/etc/evenkeel/webhooks
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts/-
        value: { name: webhooks, mountPath: /etc/evenkeel/webhooks, readOnly: true }
      - op: add
        path: /spec/template/spec/volumes/-
        value: { name: webhooks, secret: { secretName: evenkeel-webhooks } }
replacements:
  - source: { kind: Deployment, name: evenkeel-gateway, fieldPath: metadata.namespace }
    targets:
      - select: { name: evenkeel-webhooks-ca }
        fieldPaths: [metadata.namespace]
        options: { create: true }
      - select: { name: evenkeel-webhooks }
        fieldPaths: [metadata.namespace]
        options: { create: true }
      - select: { kind: Certificate, name: evenkeel-webhooks }
        fieldPaths: [spec.dnsNames.0]
        options: { delimiter: ., index: 1 }
configurations:
  - namespace-guard.yaml
