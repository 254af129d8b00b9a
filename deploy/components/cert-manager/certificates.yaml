# Written by "npm run manifests". Change it with a kustomize overlay, not here.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: evenkeel-webhooks-ca
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: evenkeel-webhooks-ca
spec:
  secretName: evenkeel-webhooks-ca
  commonName: evenkeel webhook CA
  isCA: true
  duration: 87600h0m0s
  privateKey:
    algorithm: ECDSA
    rotationPolicy: Never
  issuerRef:
    name: evenkeel-webhooks-ca
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: evenkeel-webhooks
spec:
  ca:
    secretName: evenkeel-webhooks-ca
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: evenkeel-webhooks
spec:
  secretName: evenkeel-webhooks
  dnsNames:
    - evenkeel-gateway.NAMESPACE.svc
  usages:
    - digital signature
    - server auth
  privateKey:
    algorithm: ECDSA
    rotationPolicy: Always
  issuerRef:
    name: evenkeel-webhooks
