# Written by "npm run manifests". Change it with a kustomize overlay, not here.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: dscinitializations.dscinitialization.opendatahub.io
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  group: dscinitialization.opendatahub.io
  scope: Cluster
  names:
    kind: DSCInitialization
    plural: dscinitializations
    singular: dscinitialization
    shortNames:
      - dsci
  versions:
    - name: v2
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - type: date
          name: Age
          jsonPath: .metadata.creationTimestamp
        - type: string
          name: Phase
          jsonPath: .status.phase
        - type: string
          name: Created At
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              default: {}
              type: object
              properties:
                applicationsNamespace:
                  default: opendatahub
                  x-kubernetes-validations:
                    - rule: self == oldSelf
                      message: is immutable
                  type: string
                  maxLength: 63
                  pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$
                monitoring:
                  type: object
                  properties:
                    managementState:
                      description: Managed turns monitoring on.
                      type: string
                      enum:
                        - Managed
                        - Removed
                    enabled:
                      description: The v1alpha1 switch. It counts while managementState is unset.
                      type: boolean
                    namespace:
                      default: opendatahub
                      x-kubernetes-validations:
                        - rule: self == oldSelf
                          message: is immutable
                      type: string
                      maxLength: 63
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$
                    metrics:
                      type: object
                      properties:
                        replicas:
                          type: integer
                          minimum: 0
                          maximum: 2147483647
                        storage:
                          type: object
                          properties: {}
                          x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-validations:
                        - rule: "!has(self.replicas) || self.replicas == 0 || has(self.storage)"
                          message: replicas needs storage
                      x-kubernetes-preserve-unknown-fields: true
                    traces:
                      type: object
                      properties:
                        storage:
                          type: object
                          properties:
                            backend:
                              default: pv
                              type: string
                              enum:
                                - pv
                                - s3
                                - gcs
                            secret:
                              type: string
                          x-kubernetes-validations:
                            - rule: self.backend == 'pv' || (has(self.secret) && self.secret != '')
                              message: s3 and gcs need a secret
                          x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-preserve-unknown-fields: true
                    alerting:
                      type: object
                      properties: {}
                      x-kubernetes-preserve-unknown-fields: true
                    collectorReplicas:
                      type: integer
                      minimum: 1
                      maximum: 2147483647
                  x-kubernetes-validations:
                    - rule: "!has(self.alerting) || (has(self.metrics) && has(self.metrics.storage))"
                      message: alerting needs metrics.storage
                    - rule: "!has(self.collectorReplicas) || (has(self.metrics) && has(self.metrics.storage)) || has(self.traces)"
                      message: collectorReplicas needs metrics.storage or traces
                manifestsUri:
                  description: The v1alpha1 name of devFlags.manifestsUri.
                  type: string
                devFlags:
                  type: object
                  properties:
                    manifestsUri:
                      type: string
                      description: A gzipped tar of manifests, used in place of DSCI_MANIFESTS_DIR.
                    logmode:
                      type: string
                      enum:
                        - devel
                        - development
                        - prod
                        - production
                        - default
                    logLevel:
                      type: string
                serviceMesh:
                  type: object
                  properties:
                    managementState:
                      default: Removed
                      type: string
                      enum:
                        - Managed
                        - Removed
                        - Unmanaged
                    controlPlane:
                      type: object
                      properties: {}
                      x-kubernetes-preserve-unknown-fields: true
                    auth:
                      type: object
                      properties: {}
                      x-kubernetes-preserve-unknown-fields: true
                trustedCABundle:
                  type: object
                  properties:
                    managementState:
                      default: Removed
                      type: string
                      enum:
                        - Managed
                        - Removed
                        - Unmanaged
                    customCABundle:
                      type: string
            status:
              type: object
              properties:
                phase:
                  type: string
                  description: Progressing, Ready, Error or Ignored.
                errorMessage:
                  type: string
                conditions:
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                      reason:
                        type: string
                      message:
                        type: string
                      lastTransitionTime:
                        type: string
                        format: date-time
                      observedGeneration:
                        type: integer
                        minimum: -9007199254740991
                        maximum: 9007199254740991
                      lastHeartbeatTime:
                        type: string
                        format: date-time
                    required:
                      - type
                      - status
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                relatedObjects:
                  type: array
                  items:
                    type: object
                    properties:
                      apiVersion:
                        type: string
                      kind:
                        type: string
                      name:
                        type: string
                    required:
                      - apiVersion
                      - kind
                      - name
                    x-kubernetes-preserve-unknown-fields: true
                  description: Applied objects of kinds that the controller does not watch.
                release:
                  type: object
                  properties:
                    name:
                      type: string
                    version:
                      type: string
                observedGeneration:
                  type: integer
                  minimum: -9007199254740991
                  maximum: 9007199254740991
                  description: The generation that this status describes.
          description: Prepares the cluster for Open Data Hub or OpenShift AI. Only the oldest one is acted on.
    - name: v1
      served: true
      storage: false
      subresources:
        status: {}
      additionalPrinterColumns:
        - type: date
          name: Age
          jsonPath: .metadata.creationTimestamp
        - type: string
          name: Phase
          jsonPath: .status.phase
        - type: string
          name: Created At
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              default: {}
              type: object
              properties:
                applicationsNamespace:
                  default: opendatahub
                  x-kubernetes-validations:
                    - rule: self == oldSelf
                      message: is immutable
                  type: string
                  maxLength: 63
                  pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$
                monitoring:
                  type: object
                  properties:
                    managementState:
                      description: Managed turns monitoring on.
                      type: string
                      enum:
                        - Managed
                        - Removed
                    enabled:
                      description: The v1alpha1 switch. It counts while managementState is unset.
                      type: boolean
                    namespace:
                      default: opendatahub
                      x-kubernetes-validations:
                        - rule: self == oldSelf
                          message: is immutable
                      type: string
                      maxLength: 63
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$
                    metrics:
                      type: object
                      properties:
                        replicas:
                          type: integer
                          minimum: 0
                          maximum: 2147483647
                        storage:
                          type: object
                          properties: {}
                          x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-validations:
                        - rule: "!has(self.replicas) || self.replicas == 0 || has(self.storage)"
                          message: replicas needs storage
                      x-kubernetes-preserve-unknown-fields: true
                    traces:
                      type: object
                      properties:
                        storage:
                          type: object
                          properties:
                            backend:
                              default: pv
                              type: string
                              enum:
                                - pv
                                - s3
                                - gcs
                            secret:
                              type: string
                          x-kubernetes-validations:
                            - rule: self.backend == 'pv' || (has(self.secret) && self.secret != '')
                              message: s3 and gcs need a secret
                          x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-preserve-unknown-fields: true
                    alerting:
                      type: object
                      properties: {}
                      x-kubernetes-preserve-unknown-fields: true
                    collectorReplicas:
                      type: integer
                      minimum: 1
                      maximum: 2147483647
                  x-kubernetes-validations:
                    - rule: "!has(self.alerting) || (has(self.metrics) && has(self.metrics.storage))"
                      message: alerting needs metrics.storage
                    - rule: "!has(self.collectorReplicas) || (has(self.metrics) && has(self.metrics.storage)) || has(self.traces)"
                      message: collectorReplicas needs metrics.storage or traces
                manifestsUri:
                  description: The v1alpha1 name of devFlags.manifestsUri.
                  type: string
                devFlags:
                  type: object
                  properties:
                    manifestsUri:
                      type: string
                      description: A gzipped tar of manifests, used in place of DSCI_MANIFESTS_DIR.
                    logmode:
                      type: string
                      enum:
                        - devel
                        - development
                        - prod
                        - production
                        - default
                    logLevel:
                      type: string
                serviceMesh:
                  type: object
                  properties:
                    managementState:
                      default: Removed
                      type: string
                      enum:
                        - Managed
                        - Removed
                        - Unmanaged
                    controlPlane:
                      type: object
                      properties: {}
                      x-kubernetes-preserve-unknown-fields: true
                    auth:
                      type: object
                      properties: {}
                      x-kubernetes-preserve-unknown-fields: true
                trustedCABundle:
                  type: object
                  properties:
                    managementState:
                      default: Removed
                      type: string
                      enum:
                        - Managed
                        - Removed
                        - Unmanaged
                    customCABundle:
                      type: string
            status:
              type: object
              properties:
                phase:
                  type: string
                  description: Progressing, Ready, Error or Ignored.
                errorMessage:
                  type: string
                conditions:
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                      reason:
                        type: string
                      message:
                        type: string
                      lastTransitionTime:
                        type: string
                        format: date-time
                      observedGeneration:
                        type: integer
                        minimum: -9007199254740991
                        maximum: 9007199254740991
                      lastHeartbeatTime:
                        type: string
                        format: date-time
                    required:
                      - type
                      - status
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                relatedObjects:
                  type: array
                  items:
                    type: object
                    properties:
                      apiVersion:
                        type: string
                      kind:
                        type: string
                      name:
                        type: string
                    required:
                      - apiVersion
                      - kind
                      - name
                    x-kubernetes-preserve-unknown-fields: true
                  description: Applied objects of kinds that the controller does not watch.
                release:
                  type: object
                  properties:
                    name:
                      type: string
                    version:
                      type: string
                observedGeneration:
                  type: integer
                  minimum: -9007199254740991
                  maximum: 9007199254740991
                  description: The generation that this status describes.
          description: Prepares the cluster for Open Data Hub or OpenShift AI. Only the oldest one is acted on.
    - name: v1alpha1
      served: true
      storage: false
      subresources:
        status: {}
      additionalPrinterColumns:
        - type: date
          name: Age
          jsonPath: .metadata.creationTimestamp
        - type: string
          name: Phase
          jsonPath: .status.phase
        - type: string
          name: Created At
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              default: {}
              type: object
              properties:
                applicationsNamespace:
                  default: opendatahub
                  x-kubernetes-validations:
                    - rule: self == oldSelf
                      message: is immutable
                  type: string
                  maxLength: 63
                  pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$
                monitoring:
                  type: object
                  properties:
                    managementState:
                      description: Managed turns monitoring on.
                      type: string
                      enum:
                        - Managed
                        - Removed
                    enabled:
                      description: The v1alpha1 switch. It counts while managementState is unset.
                      type: boolean
                    namespace:
                      default: opendatahub
                      x-kubernetes-validations:
                        - rule: self == oldSelf
                          message: is immutable
                      type: string
                      maxLength: 63
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$
                    metrics:
                      type: object
                      properties:
                        replicas:
                          type: integer
                          minimum: 0
                          maximum: 2147483647
                        storage:
                          type: object
                          properties: {}
                          x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-validations:
                        - rule: "!has(self.replicas) || self.replicas == 0 || has(self.storage)"
                          message: replicas needs storage
                      x-kubernetes-preserve-unknown-fields: true
                    traces:
                      type: object
                      properties:
                        storage:
                          type: object
                          properties:
                            backend:
                              default: pv
                              type: string
                              enum:
                                - pv
                                - s3
                                - gcs
                            secret:
                              type: string
                          x-kubernetes-validations:
                            - rule: self.backend == 'pv' || (has(self.secret) && self.secret != '')
                              message: s3 and gcs need a secret
                          x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-preserve-unknown-fields: true
                    alerting:
                      type: object
                      properties: {}
                      x-kubernetes-preserve-unknown-fields: true
                    collectorReplicas:
                      type: integer
                      minimum: 1
                      maximum: 2147483647
                  x-kubernetes-validations:
                    - rule: "!has(self.alerting) || (has(self.metrics) && has(self.metrics.storage))"
                      message: alerting needs metrics.storage
                    - rule: "!has(self.collectorReplicas) || (has(self.metrics) && has(self.metrics.storage)) || has(self.traces)"
                      message: collectorReplicas needs metrics.storage or traces
                manifestsUri:
                  description: The v1alpha1 name of devFlags.manifestsUri.
                  type: string
                devFlags:
                  type: object
                  properties:
                    manifestsUri:
                      type: string
                      description: A gzipped tar of manifests, used in place of DSCI_MANIFESTS_DIR.
                    logmode:
                      type: string
                      enum:
                        - devel
                        - development
                        - prod
                        - production
                        - default
                    logLevel:
                      type: string
                serviceMesh:
                  type: object
                  properties:
                    managementState:
                      default: Removed
                      type: string
                      enum:
                        - Managed
                        - Removed
                        - Unmanaged
                    controlPlane:
                      type: object
                      properties: {}
                      x-kubernetes-preserve-unknown-fields: true
                    auth:
                      type: object
                      properties: {}
                      x-kubernetes-preserve-unknown-fields: true
                trustedCABundle:
                  type: object
                  properties:
                    managementState:
                      default: Removed
                      type: string
                      enum:
                        - Managed
                        - Removed
                        - Unmanaged
                    customCABundle:
                      type: string
            status:
              type: object
              properties:
                phase:
                  type: string
                  description: Progressing, Ready, Error or Ignored.
                errorMessage:
                  type: string
                conditions:
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                      reason:
                        type: string
                      message:
                        type: string
                      lastTransitionTime:
                        type: string
                        format: date-time
                      observedGeneration:
                        type: integer
                        minimum: -9007199254740991
                        maximum: 9007199254740991
                      lastHeartbeatTime:
                        type: string
                        format: date-time
                    required:
                      - type
                      - status
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                relatedObjects:
                  type: array
                  items:
                    type: object
                    properties:
                      apiVersion:
                        type: string
                      kind:
                        type: string
                      name:
                        type: string
                    required:
                      - apiVersion
                      - kind
                      - name
                    x-kubernetes-preserve-unknown-fields: true
                  description: Applied objects of kinds that the controller does not watch.
                release:
                  type: object
                  properties:
                    name:
                      type: string
                    version:
                      type: string
                observedGeneration:
                  type: integer
                  minimum: -9007199254740991
                  maximum: 9007199254740991
                  description: The generation that this status describes.
          description: Prepares the cluster for Open Data Hub or OpenShift AI. Only the oldest one is acted on.
