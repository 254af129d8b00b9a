apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: evenkeel-prometheus
spec:
  # Gateways and workers are one job, as the alerts expect.
  jobLabel: app.kubernetes.io/instance
  selector:
    matchLabels:
      app.kubernetes.io/name: evenkeel
  endpoints:
    - port: http
      interval: 30s
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: evenkeel-prometheus
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: evenkeel
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: monitoring
      ports:
        - { protocol: TCP, port: 8080 }
