# Written by "npm run manifests". Change it with a kustomize overlay, not here.
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: evenkeel-keda
spec:
  secretTargetRef:
    - parameter: token
      name: evenkeel
      key: EVENKEEL_READ_TOKEN
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: evenkeel-keda
spec:
  scaleTargetRef:
    name: evenkeel-worker
  minReplicaCount: 0
  maxReplicaCount: 10
  pollingInterval: 5
  cooldownPeriod: 120
  fallback:
    failureThreshold: 3
    replicas: 1
  triggers:
    - type: metrics-api
      metricType: AverageValue
      metadata:
        url: http://evenkeel-gateway.NAMESPACE.svc:8080/api/controllers
        valueLocation: demand
        targetValue: "100"
        authMode: bearer
      authenticationRef:
        name: evenkeel-keda
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: evenkeel-keda
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: evenkeel
      app.kubernetes.io/component: gateway
  policyTypes:
    - Ingress
  ingress:
    - from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: keda
      ports:
        - protocol: TCP
          port: 8080
