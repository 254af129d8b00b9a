# Has the Prometheus Operator scrape gateways and workers, and load the alerts.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - monitoring.yaml
replacements:
  - source: { kind: Deployment, name: evenkeel-gateway, fieldPath: metadata.namespace }
    targets:
      - select: { name: evenkeel-prometheus }
        fieldPaths: [metadata.namespace]
        options: { create: true }
