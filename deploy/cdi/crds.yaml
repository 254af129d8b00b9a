# Written by "npm run manifests". Change it with a kustomize overlay, not here.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: cdis.cdi.kubevirt.io
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  group: cdi.kubevirt.io
  scope: Cluster
  names:
    kind: CDI
    plural: cdis
    singular: cdi
    shortNames:
      - cdi
      - cdis
  versions:
    - name: v1beta1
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
              type: object
              properties:
                imagePullPolicy:
                  type: string
                  enum:
                    - Always
                    - IfNotPresent
                    - Never
                priorityClass:
                  type: string
                  description: "For CDI's own pods, if it exists. Default: kubevirt-cluster-critical."
                infra:
                  type: object
                  properties:
                    nodeSelector:
                      type: object
                      additionalProperties:
                        type: string
                    tolerations:
                      type: array
                      items:
                        type: object
                        properties:
                          effect:
                            type: string
                          key:
                            type: string
                          operator:
                            type: string
                          tolerationSeconds:
                            type: integer
                            minimum: -9007199254740991
                            maximum: 9007199254740991
                          value:
                            type: string
                      description: As in a pod.
                    affinity:
                      type: object
                      properties:
                        nodeAffinity:
                          type: object
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              type: array
                              items:
                                type: object
                                properties:
                                  preference:
                                    type: object
                                    properties:
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                      matchFields:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                    x-kubernetes-map-type: atomic
                                  weight:
                                    type: integer
                                    minimum: -2147483648
                                    maximum: 2147483647
                                required:
                                  - preference
                                  - weight
                            requiredDuringSchedulingIgnoredDuringExecution:
                              type: object
                              properties:
                                nodeSelectorTerms:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                      matchFields:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                    x-kubernetes-map-type: atomic
                              required:
                                - nodeSelectorTerms
                              x-kubernetes-map-type: atomic
                        podAffinity:
                          type: object
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              type: array
                              items:
                                type: object
                                properties:
                                  podAffinityTerm:
                                    type: object
                                    properties:
                                      labelSelector:
                                        type: object
                                        properties:
                                          matchExpressions:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  type: array
                                                  items:
                                                    type: string
                                              required:
                                                - key
                                                - operator
                                          matchLabels:
                                            type: object
                                            additionalProperties:
                                              type: string
                                        x-kubernetes-map-type: atomic
                                      matchLabelKeys:
                                        type: array
                                        items:
                                          type: string
                                      mismatchLabelKeys:
                                        type: array
                                        items:
                                          type: string
                                      namespaceSelector:
                                        type: object
                                        properties:
                                          matchExpressions:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  type: array
                                                  items:
                                                    type: string
                                              required:
                                                - key
                                                - operator
                                          matchLabels:
                                            type: object
                                            additionalProperties:
                                              type: string
                                        x-kubernetes-map-type: atomic
                                      namespaces:
                                        type: array
                                        items:
                                          type: string
                                      topologyKey:
                                        type: string
                                    required:
                                      - topologyKey
                                  weight:
                                    type: integer
                                    minimum: -2147483648
                                    maximum: 2147483647
                                required:
                                  - podAffinityTerm
                                  - weight
                            requiredDuringSchedulingIgnoredDuringExecution:
                              type: array
                              items:
                                type: object
                                properties:
                                  labelSelector:
                                    type: object
                                    properties:
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                      matchLabels:
                                        type: object
                                        additionalProperties:
                                          type: string
                                    x-kubernetes-map-type: atomic
                                  matchLabelKeys:
                                    type: array
                                    items:
                                      type: string
                                  mismatchLabelKeys:
                                    type: array
                                    items:
                                      type: string
                                  namespaceSelector:
                                    type: object
                                    properties:
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                      matchLabels:
                                        type: object
                                        additionalProperties:
                                          type: string
                                    x-kubernetes-map-type: atomic
                                  namespaces:
                                    type: array
                                    items:
                                      type: string
                                  topologyKey:
                                    type: string
                                required:
                                  - topologyKey
                        podAntiAffinity:
                          type: object
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              type: array
                              items:
                                type: object
                                properties:
                                  podAffinityTerm:
                                    type: object
                                    properties:
                                      labelSelector:
                                        type: object
                                        properties:
                                          matchExpressions:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  type: array
                                                  items:
                                                    type: string
                                              required:
                                                - key
                                                - operator
                                          matchLabels:
                                            type: object
                                            additionalProperties:
                                              type: string
                                        x-kubernetes-map-type: atomic
                                      matchLabelKeys:
                                        type: array
                                        items:
                                          type: string
                                      mismatchLabelKeys:
                                        type: array
                                        items:
                                          type: string
                                      namespaceSelector:
                                        type: object
                                        properties:
                                          matchExpressions:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  type: array
                                                  items:
                                                    type: string
                                              required:
                                                - key
                                                - operator
                                          matchLabels:
                                            type: object
                                            additionalProperties:
                                              type: string
                                        x-kubernetes-map-type: atomic
                                      namespaces:
                                        type: array
                                        items:
                                          type: string
                                      topologyKey:
                                        type: string
                                    required:
                                      - topologyKey
                                  weight:
                                    type: integer
                                    minimum: -2147483648
                                    maximum: 2147483647
                                required:
                                  - podAffinityTerm
                                  - weight
                            requiredDuringSchedulingIgnoredDuringExecution:
                              type: array
                              items:
                                type: object
                                properties:
                                  labelSelector:
                                    type: object
                                    properties:
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                      matchLabels:
                                        type: object
                                        additionalProperties:
                                          type: string
                                    x-kubernetes-map-type: atomic
                                  matchLabelKeys:
                                    type: array
                                    items:
                                      type: string
                                  mismatchLabelKeys:
                                    type: array
                                    items:
                                      type: string
                                  namespaceSelector:
                                    type: object
                                    properties:
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                      matchLabels:
                                        type: object
                                        additionalProperties:
                                          type: string
                                    x-kubernetes-map-type: atomic
                                  namespaces:
                                    type: array
                                    items:
                                      type: string
                                  topologyKey:
                                    type: string
                                required:
                                  - topologyKey
                      description: As in a pod.
                    deploymentReplicas:
                      type: integer
                      minimum: -2147483648
                      maximum: 2147483647
                    apiServerReplicas:
                      type: integer
                      minimum: -2147483648
                      maximum: 2147483647
                    uploadProxyReplicas:
                      type: integer
                      minimum: -2147483648
                      maximum: 2147483647
                  description: Where CDI's own pods run, and how many.
                workload:
                  type: object
                  properties:
                    nodeSelector:
                      type: object
                      additionalProperties:
                        type: string
                    tolerations:
                      type: array
                      items:
                        type: object
                        properties:
                          effect:
                            type: string
                          key:
                            type: string
                          operator:
                            type: string
                          tolerationSeconds:
                            type: integer
                            minimum: -9007199254740991
                            maximum: 9007199254740991
                          value:
                            type: string
                      description: As in a pod.
                    affinity:
                      type: object
                      properties:
                        nodeAffinity:
                          type: object
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              type: array
                              items:
                                type: object
                                properties:
                                  preference:
                                    type: object
                                    properties:
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                      matchFields:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                    x-kubernetes-map-type: atomic
                                  weight:
                                    type: integer
                                    minimum: -2147483648
                                    maximum: 2147483647
                                required:
                                  - preference
                                  - weight
                            requiredDuringSchedulingIgnoredDuringExecution:
                              type: object
                              properties:
                                nodeSelectorTerms:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                      matchFields:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                    x-kubernetes-map-type: atomic
                              required:
                                - nodeSelectorTerms
                              x-kubernetes-map-type: atomic
                        podAffinity:
                          type: object
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              type: array
                              items:
                                type: object
                                properties:
                                  podAffinityTerm:
                                    type: object
                                    properties:
                                      labelSelector:
                                        type: object
                                        properties:
                                          matchExpressions:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  type: array
                                                  items:
                                                    type: string
                                              required:
                                                - key
                                                - operator
                                          matchLabels:
                                            type: object
                                            additionalProperties:
                                              type: string
                                        x-kubernetes-map-type: atomic
                                      matchLabelKeys:
                                        type: array
                                        items:
                                          type: string
                                      mismatchLabelKeys:
                                        type: array
                                        items:
                                          type: string
                                      namespaceSelector:
                                        type: object
                                        properties:
                                          matchExpressions:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  type: array
                                                  items:
                                                    type: string
                                              required:
                                                - key
                                                - operator
                                          matchLabels:
                                            type: object
                                            additionalProperties:
                                              type: string
                                        x-kubernetes-map-type: atomic
                                      namespaces:
                                        type: array
                                        items:
                                          type: string
                                      topologyKey:
                                        type: string
                                    required:
                                      - topologyKey
                                  weight:
                                    type: integer
                                    minimum: -2147483648
                                    maximum: 2147483647
                                required:
                                  - podAffinityTerm
                                  - weight
                            requiredDuringSchedulingIgnoredDuringExecution:
                              type: array
                              items:
                                type: object
                                properties:
                                  labelSelector:
                                    type: object
                                    properties:
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                      matchLabels:
                                        type: object
                                        additionalProperties:
                                          type: string
                                    x-kubernetes-map-type: atomic
                                  matchLabelKeys:
                                    type: array
                                    items:
                                      type: string
                                  mismatchLabelKeys:
                                    type: array
                                    items:
                                      type: string
                                  namespaceSelector:
                                    type: object
                                    properties:
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                      matchLabels:
                                        type: object
                                        additionalProperties:
                                          type: string
                                    x-kubernetes-map-type: atomic
                                  namespaces:
                                    type: array
                                    items:
                                      type: string
                                  topologyKey:
                                    type: string
                                required:
                                  - topologyKey
                        podAntiAffinity:
                          type: object
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              type: array
                              items:
                                type: object
                                properties:
                                  podAffinityTerm:
                                    type: object
                                    properties:
                                      labelSelector:
                                        type: object
                                        properties:
                                          matchExpressions:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  type: array
                                                  items:
                                                    type: string
                                              required:
                                                - key
                                                - operator
                                          matchLabels:
                                            type: object
                                            additionalProperties:
                                              type: string
                                        x-kubernetes-map-type: atomic
                                      matchLabelKeys:
                                        type: array
                                        items:
                                          type: string
                                      mismatchLabelKeys:
                                        type: array
                                        items:
                                          type: string
                                      namespaceSelector:
                                        type: object
                                        properties:
                                          matchExpressions:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  type: array
                                                  items:
                                                    type: string
                                              required:
                                                - key
                                                - operator
                                          matchLabels:
                                            type: object
                                            additionalProperties:
                                              type: string
                                        x-kubernetes-map-type: atomic
                                      namespaces:
                                        type: array
                                        items:
                                          type: string
                                      topologyKey:
                                        type: string
                                    required:
                                      - topologyKey
                                  weight:
                                    type: integer
                                    minimum: -2147483648
                                    maximum: 2147483647
                                required:
                                  - podAffinityTerm
                                  - weight
                            requiredDuringSchedulingIgnoredDuringExecution:
                              type: array
                              items:
                                type: object
                                properties:
                                  labelSelector:
                                    type: object
                                    properties:
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                      matchLabels:
                                        type: object
                                        additionalProperties:
                                          type: string
                                    x-kubernetes-map-type: atomic
                                  matchLabelKeys:
                                    type: array
                                    items:
                                      type: string
                                  mismatchLabelKeys:
                                    type: array
                                    items:
                                      type: string
                                  namespaceSelector:
                                    type: object
                                    properties:
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                      matchLabels:
                                        type: object
                                        additionalProperties:
                                          type: string
                                    x-kubernetes-map-type: atomic
                                  namespaces:
                                    type: array
                                    items:
                                      type: string
                                  topologyKey:
                                    type: string
                                required:
                                  - topologyKey
                      description: As in a pod.
                  description: Where import, upload and clone pods run.
                  x-kubernetes-preserve-unknown-fields: true
                cloneStrategyOverride:
                  type: string
                  enum:
                    - copy
                    - snapshot
                    - csi-clone
                uninstallStrategy:
                  type: string
                  enum:
                    - RemoveWorkloads
                    - BlockUninstallIfWorkloadsExist
                  description: Only with RemoveWorkloads does deleting this resource delete DataVolumes and their disks.
                certConfig:
                  type: object
                  properties:
                    ca:
                      type: object
                      properties:
                        duration:
                          type: string
                          description: How long a certificate is valid, such as 48h.
                        renewBefore:
                          type: string
                          description: How long before its end it is replaced.
                    server:
                      type: object
                      properties:
                        duration:
                          type: string
                          description: How long a certificate is valid, such as 48h.
                        renewBefore:
                          type: string
                          description: How long before its end it is replaced.
                    client:
                      type: object
                      properties:
                        duration:
                          type: string
                          description: How long a certificate is valid, such as 48h.
                        renewBefore:
                          type: string
                          description: How long before its end it is replaced.
                config:
                  type: object
                  properties:
                    logVerbosity:
                      type: integer
                      minimum: -2147483648
                      maximum: 2147483647
                    imagePullSecrets:
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                    webhookPvcRendering:
                      type: string
                      enum:
                        - Enabled
                        - Disabled
                    featureGates:
                      type: array
                      items:
                        type: string
                    uploadProxyURLOverride:
                      type: string
                    importProxy:
                      type: object
                      properties:
                        HTTPProxy:
                          type: string
                        HTTPSProxy:
                          type: string
                        noProxy:
                          type: string
                        trustedCAProxy:
                          type: string
                    scratchSpaceStorageClass:
                      type: string
                    podResourceRequirements:
                      type: object
                      properties:
                        claims:
                          type: array
                          items:
                            type: object
                            properties:
                              name:
                                type: string
                              request:
                                type: string
                            required:
                              - name
                          x-kubernetes-list-type: map
                          x-kubernetes-list-map-keys:
                            - name
                        limits:
                          type: object
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                            pattern: ^[+-]?(\d+(\.\d*)?|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?\d+)?$
                        requests:
                          type: object
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                            pattern: ^[+-]?(\d+(\.\d*)?|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?\d+)?$
                    filesystemOverhead:
                      type: object
                      properties:
                        global:
                          type: string
                          pattern: ^(0(\.\d{1,3})?|1)$
                        storageClass:
                          type: object
                          additionalProperties:
                            type: string
                            pattern: ^(0(\.\d{1,3})?|1)$
                    preallocation:
                      type: boolean
                    insecureRegistries:
                      type: array
                      items:
                        type: string
                    dataVolumeTTLSeconds:
                      type: integer
                      minimum: -2147483648
                      maximum: 2147483647
                    tlsSecurityProfile:
                      type: object
                      properties:
                        type:
                          type: string
                          enum:
                            - Old
                            - Intermediate
                            - Modern
                            - Custom
                        old:
                          nullable: true
                          type: object
                          properties: {}
                        intermediate:
                          nullable: true
                          type: object
                          properties: {}
                        modern:
                          nullable: true
                          type: object
                          properties: {}
                        custom:
                          nullable: true
                          type: object
                          properties:
                            ciphers:
                              type: array
                              items:
                                type: string
                            minTLSVersion:
                              type: string
                              enum:
                                - VersionTLS10
                                - VersionTLS11
                                - VersionTLS12
                                - VersionTLS13
                          required:
                            - ciphers
                            - minTLSVersion
                  x-kubernetes-preserve-unknown-fields: true
                customizeComponents:
                  type: object
                  properties:
                    patches:
                      type: array
                      items:
                        type: object
                        properties:
                          resourceType:
                            type: string
                            minLength: 1
                            description: A kind, or *.
                          resourceName:
                            type: string
                            minLength: 1
                            description: A name, or *.
                          type:
                            type: string
                            description: json, merge or strategic.
                          patch:
                            type: string
                            description: The patch, as JSON.
                        required:
                          - resourceType
                          - resourceName
                          - type
                          - patch
                    flags:
                      type: object
                      properties:
                        api:
                          type: object
                          additionalProperties:
                            type: string
                        controller:
                          type: object
                          additionalProperties:
                            type: string
                        uploadProxy:
                          type: object
                          additionalProperties:
                            type: string
            status:
              type: object
              properties:
                phase:
                  type: string
                  description: Deploying, Deployed, Upgrading, Deleting or Deleted. Error marks an extra resource.
                operatorVersion:
                  type: string
                targetVersion:
                  type: string
                  description: The version being rolled out.
                observedVersion:
                  type: string
                  description: The last version that was fully rolled out.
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
                      lastHeartbeatTime:
                        type: string
                        format: date-time
                    required:
                      - type
                      - status
                observedGeneration:
                  type: integer
                  minimum: -9007199254740991
                  maximum: 9007199254740991
                  description: The generation that this status describes.
          description: An install of KubeVirt's Containerized Data Importer. A cluster has one.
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
              type: object
              properties:
                imagePullPolicy:
                  type: string
                  enum:
                    - Always
                    - IfNotPresent
                    - Never
                priorityClass:
                  type: string
                  description: "For CDI's own pods, if it exists. Default: kubevirt-cluster-critical."
                infra:
                  type: object
                  properties:
                    nodeSelector:
                      type: object
                      additionalProperties:
                        type: string
                    tolerations:
                      type: array
                      items:
                        type: object
                        properties:
                          effect:
                            type: string
                          key:
                            type: string
                          operator:
                            type: string
                          tolerationSeconds:
                            type: integer
                            minimum: -9007199254740991
                            maximum: 9007199254740991
                          value:
                            type: string
                      description: As in a pod.
                    affinity:
                      type: object
                      properties:
                        nodeAffinity:
                          type: object
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              type: array
                              items:
                                type: object
                                properties:
                                  preference:
                                    type: object
                                    properties:
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                      matchFields:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                    x-kubernetes-map-type: atomic
                                  weight:
                                    type: integer
                                    minimum: -2147483648
                                    maximum: 2147483647
                                required:
                                  - preference
                                  - weight
                            requiredDuringSchedulingIgnoredDuringExecution:
                              type: object
                              properties:
                                nodeSelectorTerms:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                      matchFields:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                    x-kubernetes-map-type: atomic
                              required:
                                - nodeSelectorTerms
                              x-kubernetes-map-type: atomic
                        podAffinity:
                          type: object
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              type: array
                              items:
                                type: object
                                properties:
                                  podAffinityTerm:
                                    type: object
                                    properties:
                                      labelSelector:
                                        type: object
                                        properties:
                                          matchExpressions:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  type: array
                                                  items:
                                                    type: string
                                              required:
                                                - key
                                                - operator
                                          matchLabels:
                                            type: object
                                            additionalProperties:
                                              type: string
                                        x-kubernetes-map-type: atomic
                                      matchLabelKeys:
                                        type: array
                                        items:
                                          type: string
                                      mismatchLabelKeys:
                                        type: array
                                        items:
                                          type: string
                                      namespaceSelector:
                                        type: object
                                        properties:
                                          matchExpressions:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  type: array
                                                  items:
                                                    type: string
                                              required:
                                                - key
                                                - operator
                                          matchLabels:
                                            type: object
                                            additionalProperties:
                                              type: string
                                        x-kubernetes-map-type: atomic
                                      namespaces:
                                        type: array
                                        items:
                                          type: string
                                      topologyKey:
                                        type: string
                                    required:
                                      - topologyKey
                                  weight:
                                    type: integer
                                    minimum: -2147483648
                                    maximum: 2147483647
                                required:
                                  - podAffinityTerm
                                  - weight
                            requiredDuringSchedulingIgnoredDuringExecution:
                              type: array
                              items:
                                type: object
                                properties:
                                  labelSelector:
                                    type: object
                                    properties:
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                      matchLabels:
                                        type: object
                                        additionalProperties:
                                          type: string
                                    x-kubernetes-map-type: atomic
                                  matchLabelKeys:
                                    type: array
                                    items:
                                      type: string
                                  mismatchLabelKeys:
                                    type: array
                                    items:
                                      type: string
                                  namespaceSelector:
                                    type: object
                                    properties:
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                      matchLabels:
                                        type: object
                                        additionalProperties:
                                          type: string
                                    x-kubernetes-map-type: atomic
                                  namespaces:
                                    type: array
                                    items:
                                      type: string
                                  topologyKey:
                                    type: string
                                required:
                                  - topologyKey
                        podAntiAffinity:
                          type: object
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              type: array
                              items:
                                type: object
                                properties:
                                  podAffinityTerm:
                                    type: object
                                    properties:
                                      labelSelector:
                                        type: object
                                        properties:
                                          matchExpressions:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  type: array
                                                  items:
                                                    type: string
                                              required:
                                                - key
                                                - operator
                                          matchLabels:
                                            type: object
                                            additionalProperties:
                                              type: string
                                        x-kubernetes-map-type: atomic
                                      matchLabelKeys:
                                        type: array
                                        items:
                                          type: string
                                      mismatchLabelKeys:
                                        type: array
                                        items:
                                          type: string
                                      namespaceSelector:
                                        type: object
                                        properties:
                                          matchExpressions:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  type: array
                                                  items:
                                                    type: string
                                              required:
                                                - key
                                                - operator
                                          matchLabels:
                                            type: object
                                            additionalProperties:
                                              type: string
                                        x-kubernetes-map-type: atomic
                                      namespaces:
                                        type: array
                                        items:
                                          type: string
                                      topologyKey:
                                        type: string
                                    required:
                                      - topologyKey
                                  weight:
                                    type: integer
                                    minimum: -2147483648
                                    maximum: 2147483647
                                required:
                                  - podAffinityTerm
                                  - weight
                            requiredDuringSchedulingIgnoredDuringExecution:
                              type: array
                              items:
                                type: object
                                properties:
                                  labelSelector:
                                    type: object
                                    properties:
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                      matchLabels:
                                        type: object
                                        additionalProperties:
                                          type: string
                                    x-kubernetes-map-type: atomic
                                  matchLabelKeys:
                                    type: array
                                    items:
                                      type: string
                                  mismatchLabelKeys:
                                    type: array
                                    items:
                                      type: string
                                  namespaceSelector:
                                    type: object
                                    properties:
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                      matchLabels:
                                        type: object
                                        additionalProperties:
                                          type: string
                                    x-kubernetes-map-type: atomic
                                  namespaces:
                                    type: array
                                    items:
                                      type: string
                                  topologyKey:
                                    type: string
                                required:
                                  - topologyKey
                      description: As in a pod.
                    deploymentReplicas:
                      type: integer
                      minimum: -2147483648
                      maximum: 2147483647
                    apiServerReplicas:
                      type: integer
                      minimum: -2147483648
                      maximum: 2147483647
                    uploadProxyReplicas:
                      type: integer
                      minimum: -2147483648
                      maximum: 2147483647
                  description: Where CDI's own pods run, and how many.
                workload:
                  type: object
                  properties:
                    nodeSelector:
                      type: object
                      additionalProperties:
                        type: string
                    tolerations:
                      type: array
                      items:
                        type: object
                        properties:
                          effect:
                            type: string
                          key:
                            type: string
                          operator:
                            type: string
                          tolerationSeconds:
                            type: integer
                            minimum: -9007199254740991
                            maximum: 9007199254740991
                          value:
                            type: string
                      description: As in a pod.
                    affinity:
                      type: object
                      properties:
                        nodeAffinity:
                          type: object
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              type: array
                              items:
                                type: object
                                properties:
                                  preference:
                                    type: object
                                    properties:
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                      matchFields:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                    x-kubernetes-map-type: atomic
                                  weight:
                                    type: integer
                                    minimum: -2147483648
                                    maximum: 2147483647
                                required:
                                  - preference
                                  - weight
                            requiredDuringSchedulingIgnoredDuringExecution:
                              type: object
                              properties:
                                nodeSelectorTerms:
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                      matchFields:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                    x-kubernetes-map-type: atomic
                              required:
                                - nodeSelectorTerms
                              x-kubernetes-map-type: atomic
                        podAffinity:
                          type: object
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              type: array
                              items:
                                type: object
                                properties:
                                  podAffinityTerm:
                                    type: object
                                    properties:
                                      labelSelector:
                                        type: object
                                        properties:
                                          matchExpressions:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  type: array
                                                  items:
                                                    type: string
                                              required:
                                                - key
                                                - operator
                                          matchLabels:
                                            type: object
                                            additionalProperties:
                                              type: string
                                        x-kubernetes-map-type: atomic
                                      matchLabelKeys:
                                        type: array
                                        items:
                                          type: string
                                      mismatchLabelKeys:
                                        type: array
                                        items:
                                          type: string
                                      namespaceSelector:
                                        type: object
                                        properties:
                                          matchExpressions:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  type: array
                                                  items:
                                                    type: string
                                              required:
                                                - key
                                                - operator
                                          matchLabels:
                                            type: object
                                            additionalProperties:
                                              type: string
                                        x-kubernetes-map-type: atomic
                                      namespaces:
                                        type: array
                                        items:
                                          type: string
                                      topologyKey:
                                        type: string
                                    required:
                                      - topologyKey
                                  weight:
                                    type: integer
                                    minimum: -2147483648
                                    maximum: 2147483647
                                required:
                                  - podAffinityTerm
                                  - weight
                            requiredDuringSchedulingIgnoredDuringExecution:
                              type: array
                              items:
                                type: object
                                properties:
                                  labelSelector:
                                    type: object
                                    properties:
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                      matchLabels:
                                        type: object
                                        additionalProperties:
                                          type: string
                                    x-kubernetes-map-type: atomic
                                  matchLabelKeys:
                                    type: array
                                    items:
                                      type: string
                                  mismatchLabelKeys:
                                    type: array
                                    items:
                                      type: string
                                  namespaceSelector:
                                    type: object
                                    properties:
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                      matchLabels:
                                        type: object
                                        additionalProperties:
                                          type: string
                                    x-kubernetes-map-type: atomic
                                  namespaces:
                                    type: array
                                    items:
                                      type: string
                                  topologyKey:
                                    type: string
                                required:
                                  - topologyKey
                        podAntiAffinity:
                          type: object
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              type: array
                              items:
                                type: object
                                properties:
                                  podAffinityTerm:
                                    type: object
                                    properties:
                                      labelSelector:
                                        type: object
                                        properties:
                                          matchExpressions:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  type: array
                                                  items:
                                                    type: string
                                              required:
                                                - key
                                                - operator
                                          matchLabels:
                                            type: object
                                            additionalProperties:
                                              type: string
                                        x-kubernetes-map-type: atomic
                                      matchLabelKeys:
                                        type: array
                                        items:
                                          type: string
                                      mismatchLabelKeys:
                                        type: array
                                        items:
                                          type: string
                                      namespaceSelector:
                                        type: object
                                        properties:
                                          matchExpressions:
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  type: array
                                                  items:
                                                    type: string
                                              required:
                                                - key
                                                - operator
                                          matchLabels:
                                            type: object
                                            additionalProperties:
                                              type: string
                                        x-kubernetes-map-type: atomic
                                      namespaces:
                                        type: array
                                        items:
                                          type: string
                                      topologyKey:
                                        type: string
                                    required:
                                      - topologyKey
                                  weight:
                                    type: integer
                                    minimum: -2147483648
                                    maximum: 2147483647
                                required:
                                  - podAffinityTerm
                                  - weight
                            requiredDuringSchedulingIgnoredDuringExecution:
                              type: array
                              items:
                                type: object
                                properties:
                                  labelSelector:
                                    type: object
                                    properties:
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                      matchLabels:
                                        type: object
                                        additionalProperties:
                                          type: string
                                    x-kubernetes-map-type: atomic
                                  matchLabelKeys:
                                    type: array
                                    items:
                                      type: string
                                  mismatchLabelKeys:
                                    type: array
                                    items:
                                      type: string
                                  namespaceSelector:
                                    type: object
                                    properties:
                                      matchExpressions:
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              type: array
                                              items:
                                                type: string
                                          required:
                                            - key
                                            - operator
                                      matchLabels:
                                        type: object
                                        additionalProperties:
                                          type: string
                                    x-kubernetes-map-type: atomic
                                  namespaces:
                                    type: array
                                    items:
                                      type: string
                                  topologyKey:
                                    type: string
                                required:
                                  - topologyKey
                      description: As in a pod.
                  description: Where import, upload and clone pods run.
                  x-kubernetes-preserve-unknown-fields: true
                cloneStrategyOverride:
                  type: string
                  enum:
                    - copy
                    - snapshot
                    - csi-clone
                uninstallStrategy:
                  type: string
                  enum:
                    - RemoveWorkloads
                    - BlockUninstallIfWorkloadsExist
                  description: Only with RemoveWorkloads does deleting this resource delete DataVolumes and their disks.
                certConfig:
                  type: object
                  properties:
                    ca:
                      type: object
                      properties:
                        duration:
                          type: string
                          description: How long a certificate is valid, such as 48h.
                        renewBefore:
                          type: string
                          description: How long before its end it is replaced.
                    server:
                      type: object
                      properties:
                        duration:
                          type: string
                          description: How long a certificate is valid, such as 48h.
                        renewBefore:
                          type: string
                          description: How long before its end it is replaced.
                    client:
                      type: object
                      properties:
                        duration:
                          type: string
                          description: How long a certificate is valid, such as 48h.
                        renewBefore:
                          type: string
                          description: How long before its end it is replaced.
                config:
                  type: object
                  properties:
                    logVerbosity:
                      type: integer
                      minimum: -2147483648
                      maximum: 2147483647
                    imagePullSecrets:
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                    webhookPvcRendering:
                      type: string
                      enum:
                        - Enabled
                        - Disabled
                    featureGates:
                      type: array
                      items:
                        type: string
                    uploadProxyURLOverride:
                      type: string
                    importProxy:
                      type: object
                      properties:
                        HTTPProxy:
                          type: string
                        HTTPSProxy:
                          type: string
                        noProxy:
                          type: string
                        trustedCAProxy:
                          type: string
                    scratchSpaceStorageClass:
                      type: string
                    podResourceRequirements:
                      type: object
                      properties:
                        claims:
                          type: array
                          items:
                            type: object
                            properties:
                              name:
                                type: string
                              request:
                                type: string
                            required:
                              - name
                          x-kubernetes-list-type: map
                          x-kubernetes-list-map-keys:
                            - name
                        limits:
                          type: object
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                            pattern: ^[+-]?(\d+(\.\d*)?|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?\d+)?$
                        requests:
                          type: object
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                            pattern: ^[+-]?(\d+(\.\d*)?|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?\d+)?$
                    filesystemOverhead:
                      type: object
                      properties:
                        global:
                          type: string
                          pattern: ^(0(\.\d{1,3})?|1)$
                        storageClass:
                          type: object
                          additionalProperties:
                            type: string
                            pattern: ^(0(\.\d{1,3})?|1)$
                    preallocation:
                      type: boolean
                    insecureRegistries:
                      type: array
                      items:
                        type: string
                    dataVolumeTTLSeconds:
                      type: integer
                      minimum: -2147483648
                      maximum: 2147483647
                    tlsSecurityProfile:
                      type: object
                      properties:
                        type:
                          type: string
                          enum:
                            - Old
                            - Intermediate
                            - Modern
                            - Custom
                        old:
                          nullable: true
                          type: object
                          properties: {}
                        intermediate:
                          nullable: true
                          type: object
                          properties: {}
                        modern:
                          nullable: true
                          type: object
                          properties: {}
                        custom:
                          nullable: true
                          type: object
                          properties:
                            ciphers:
                              type: array
                              items:
                                type: string
                            minTLSVersion:
                              type: string
                              enum:
                                - VersionTLS10
                                - VersionTLS11
                                - VersionTLS12
                                - VersionTLS13
                          required:
                            - ciphers
                            - minTLSVersion
                  x-kubernetes-preserve-unknown-fields: true
                customizeComponents:
                  type: object
                  properties:
                    patches:
                      type: array
                      items:
                        type: object
                        properties:
                          resourceType:
                            type: string
                            minLength: 1
                            description: A kind, or *.
                          resourceName:
                            type: string
                            minLength: 1
                            description: A name, or *.
                          type:
                            type: string
                            description: json, merge or strategic.
                          patch:
                            type: string
                            description: The patch, as JSON.
                        required:
                          - resourceType
                          - resourceName
                          - type
                          - patch
                    flags:
                      type: object
                      properties:
                        api:
                          type: object
                          additionalProperties:
                            type: string
                        controller:
                          type: object
                          additionalProperties:
                            type: string
                        uploadProxy:
                          type: object
                          additionalProperties:
                            type: string
            status:
              type: object
              properties:
                phase:
                  type: string
                  description: Deploying, Deployed, Upgrading, Deleting or Deleted. Error marks an extra resource.
                operatorVersion:
                  type: string
                targetVersion:
                  type: string
                  description: The version being rolled out.
                observedVersion:
                  type: string
                  description: The last version that was fully rolled out.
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
                      lastHeartbeatTime:
                        type: string
                        format: date-time
                    required:
                      - type
                      - status
                observedGeneration:
                  type: integer
                  minimum: -9007199254740991
                  maximum: 9007199254740991
                  description: The generation that this status describes.
          description: An install of KubeVirt's Containerized Data Importer. A cluster has one.
