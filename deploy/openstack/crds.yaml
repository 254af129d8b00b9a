# Written by "npm run manifests". Change it with a kustomize overlay, not here.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: openstackcontrolplanes.core.openstack.org
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  group: core.openstack.org
  scope: Namespaced
  names:
    kind: OpenStackControlPlane
    plural: openstackcontrolplanes
    singular: openstackcontrolplane
    shortNames:
      - osctlplane
      - osctlplanes
      - oscp
      - oscps
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - type: string
          name: Status
          jsonPath: .status.conditions[0].status
        - type: string
          name: Message
          jsonPath: .status.conditions[0].message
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
                applicationCredential:
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                barbican:
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                cinder:
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                designate:
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                dns:
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                extraMounts:
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                galera:
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                glance:
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                heat:
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                horizon:
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                ironic:
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                manila:
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                memcached:
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                neutron:
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                nova:
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                octavia:
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                ovn:
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                placement:
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                redis:
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                swift:
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                telemetry:
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                watcher:
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                secret:
                  type: string
                storageClass:
                  type: string
                  description: For brokers whose template names none.
                nodeSelector:
                  type: object
                  additionalProperties:
                    type: string
                topologyRef:
                  type: object
                  properties:
                    name:
                      type: string
                    namespace:
                      type: string
                messagingBus:
                  type: object
                  properties:
                    cluster:
                      type: string
                    user:
                      type: string
                  x-kubernetes-preserve-unknown-fields: true
                notificationsBus:
                  type: object
                  properties:
                    cluster:
                      type: string
                    user:
                      type: string
                  x-kubernetes-preserve-unknown-fields: true
                notificationsBusInstance:
                  description: The old spelling of notificationsBus.cluster.
                  type: string
                keystone:
                  description: The client is deployed while Keystone is enabled.
                  type: object
                  properties:
                    enabled:
                      default: true
                      type: boolean
                  x-kubernetes-preserve-unknown-fields: true
                openstackclient:
                  type: object
                  properties:
                    template:
                      type: object
                      properties:
                        openStackConfigMap:
                          default: openstack-config
                          description: The ConfigMap with clouds.yaml.
                          type: string
                        openStackConfigSecret:
                          default: openstack-config-secret
                          description: The Secret with secure.yaml and cloudrc.
                          type: string
                        caBundleSecretName:
                          description: A Secret whose tls-ca-bundle.pem the client trusts.
                          type: string
                        nodeSelector:
                          type: object
                          additionalProperties:
                            type: string
                        env:
                          type: array
                          items:
                            type: object
                            properties:
                              name:
                                type: string
                              value:
                                type: string
                            required:
                              - name
                            x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-preserve-unknown-fields: true
                  x-kubernetes-preserve-unknown-fields: true
                rabbitmq:
                  type: object
                  properties:
                    enabled:
                      default: true
                      type: boolean
                    templates:
                      description: One broker for each entry. Removing an entry deletes its broker, unless none is left or another is added with it.
                      type: object
                      additionalProperties:
                        default: {}
                        type: object
                        properties:
                          affinity:
                            nullable: true
                            x-kubernetes-preserve-unknown-fields: true
                          skipPostDeploySteps:
                            nullable: true
                            x-kubernetes-preserve-unknown-fields: true
                          tolerations:
                            nullable: true
                            x-kubernetes-preserve-unknown-fields: true
                          podOverride:
                            type: object
                            properties:
                              services:
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                          rabbitmq:
                            type: object
                            properties:
                              additionalConfig:
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                              additionalPlugins:
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                              advancedConfig:
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                              envConfig:
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                              erlangInetConfig:
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                          secretBackend:
                            type: object
                            properties:
                              externalSecret:
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                              vault:
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                          service:
                            type: object
                            properties:
                              annotations:
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                              ipFamilyPolicy:
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                              labels:
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                              type:
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                          tls:
                            type: object
                            properties:
                              caSecretName:
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                              disableNonTLSListeners:
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                              secretName:
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                          replicas:
                            default: 1
                            type: integer
                            minimum: 0
                            maximum: 9007199254740991
                          delayStartSeconds:
                            default: 30
                            type: integer
                            minimum: 0
                            maximum: 9007199254740991
                          terminationGracePeriodSeconds:
                            default: 60
                            type: integer
                            minimum: 0
                            maximum: 9007199254740991
                          resources:
                            default:
                              requests:
                                cpu: 1000m
                                memory: 2Gi
                              limits:
                                cpu: 2000m
                                memory: 2Gi
                            type: object
                            properties:
                              claims:
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                              limits:
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                              requests:
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                          persistence:
                            type: object
                            properties:
                              storage:
                                default: 10Gi
                                x-kubernetes-int-or-string: true
                              storageClassName:
                                type: string
                          nodeSelector:
                            type: object
                            additionalProperties:
                              type: string
                          topologyRef:
                            type: object
                            properties:
                              name:
                                type: string
                              namespace:
                                type: string
                          queueType:
                            type: string
                          targetVersion:
                            type: string
                          override:
                            type: object
                            properties:
                              service:
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                              statefulSet:
                                type: object
                                properties: {}
                                x-kubernetes-preserve-unknown-fields: true
                tls:
                  default: {}
                  type: object
                  properties:
                    ingress:
                      default: {}
                      type: object
                      properties:
                        ca:
                          default: {}
                          type: object
                          properties:
                            duration:
                              default: 87600h
                              type: string
                            renewBefore:
                              type: string
                            customIssuer:
                              description: A CA Issuer of your own, to use in place of the built-in one.
                              type: string
                        cert:
                          default: {}
                          type: object
                          properties:
                            duration:
                              default: 43800h
                              type: string
                            renewBefore:
                              type: string
                        enabled:
                          default: true
                          type: boolean
                    podLevel:
                      default: {}
                      type: object
                      properties:
                        enabled:
                          default: true
                          type: boolean
                        internal:
                          default: {}
                          type: object
                          properties:
                            ca:
                              default: {}
                              type: object
                              properties:
                                duration:
                                  default: 87600h
                                  type: string
                                renewBefore:
                                  type: string
                                customIssuer:
                                  description: A CA Issuer of your own, to use in place of the built-in one.
                                  type: string
                            cert:
                              default: {}
                              type: object
                              properties:
                                duration:
                                  default: 43800h
                                  type: string
                                renewBefore:
                                  type: string
                        libvirt:
                          default: {}
                          type: object
                          properties:
                            ca:
                              default: {}
                              type: object
                              properties:
                                duration:
                                  default: 87600h
                                  type: string
                                renewBefore:
                                  type: string
                                customIssuer:
                                  description: A CA Issuer of your own, to use in place of the built-in one.
                                  type: string
                            cert:
                              default: {}
                              type: object
                              properties:
                                duration:
                                  default: 43800h
                                  type: string
                                renewBefore:
                                  type: string
                        ovn:
                          default: {}
                          type: object
                          properties:
                            ca:
                              default: {}
                              type: object
                              properties:
                                duration:
                                  default: 87600h
                                  type: string
                                renewBefore:
                                  type: string
                                customIssuer:
                                  description: A CA Issuer of your own, to use in place of the built-in one.
                                  type: string
                            cert:
                              default: {}
                              type: object
                              properties:
                                duration:
                                  default: 43800h
                                  type: string
                                renewBefore:
                                  type: string
                    caBundleSecretName:
                      description: A Secret of further CAs to trust.
                      type: string
              required:
                - secret
                - storageClass
            status:
              type: object
              properties:
                conditions:
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                      reason:
                        type: string
                      severity:
                        type: string
                      message:
                        type: string
                      lastTransitionTime:
                        type: string
                        format: date-time
                    required:
                      - type
                      - status
                deployedVersion:
                  type: string
                containerImages:
                  type: object
                  properties:
                    rabbitmqImage:
                      type: string
                    openstackClientImage:
                      type: string
                  x-kubernetes-preserve-unknown-fields: true
                tls:
                  type: object
                  properties:
                    caBundleSecretName:
                      type: string
                    caList:
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                          expires:
                            type: string
                        required:
                          - name
                          - expires
                observedGeneration:
                  type: integer
                  minimum: -9007199254740991
                  maximum: 9007199254740991
                  description: The generation that this status describes.
              x-kubernetes-preserve-unknown-fields: true
          required:
            - spec
          description: An OpenStack control plane. Its CAs, brokers and client are deployed; other sections are only stored.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: openstackversions.core.openstack.org
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  group: core.openstack.org
  scope: Namespaced
  names:
    kind: OpenStackVersion
    plural: openstackversions
    singular: openstackversion
    shortNames:
      - osv
      - osvs
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - type: string
          name: Target Version
          jsonPath: .spec.targetVersion
        - type: string
          name: Available Version
          jsonPath: .status.availableVersion
        - type: string
          name: Deployed Version
          jsonPath: .status.deployedVersion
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
                targetVersion:
                  default: ""
                  description: The release to run. Changing it starts a minor update.
                  type: string
                customContainerImages:
                  description: Images to use in place of the release's own.
                  type: object
                  properties:
                    rabbitmqImage:
                      type: string
                    openstackClientImage:
                      type: string
                  x-kubernetes-preserve-unknown-fields: true
            status:
              type: object
              properties:
                conditions:
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                      reason:
                        type: string
                      severity:
                        type: string
                      message:
                        type: string
                      lastTransitionTime:
                        type: string
                        format: date-time
                    required:
                      - type
                      - status
                availableVersion:
                  type: string
                deployedVersion:
                  type: string
                containerImages:
                  type: object
                  properties:
                    rabbitmqImage:
                      type: string
                    openstackClientImage:
                      type: string
                  x-kubernetes-preserve-unknown-fields: true
                containerImageVersionDefaults:
                  type: object
                  additionalProperties:
                    type: object
                    properties:
                      rabbitmqImage:
                        type: string
                      openstackClientImage:
                        type: string
                    x-kubernetes-preserve-unknown-fields: true
                trackedCustomImages:
                  type: object
                  additionalProperties:
                    type: object
                    properties:
                      rabbitmqImage:
                        type: string
                      openstackClientImage:
                        type: string
                    x-kubernetes-preserve-unknown-fields: true
                serviceDefaults:
                  type: object
                  properties:
                    rabbitmqVersion:
                      type: string
                  x-kubernetes-preserve-unknown-fields: true
                availableServiceDefaults:
                  type: object
                  additionalProperties:
                    type: object
                    properties:
                      rabbitmqVersion:
                        type: string
                    x-kubernetes-preserve-unknown-fields: true
                observedGeneration:
                  type: integer
                  minimum: -9007199254740991
                  maximum: 9007199254740991
                  description: The generation that this status describes.
          description: The release that the control plane of the same name runs, and its images.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: openstackclients.client.openstack.org
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  group: client.openstack.org
  scope: Namespaced
  names:
    kind: OpenStackClient
    plural: openstackclients
    singular: openstackclient
    shortNames:
      - osclient
      - osclients
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - type: string
          name: Status
          jsonPath: .status.conditions[0].status
        - type: string
          name: Message
          jsonPath: .status.conditions[0].message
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
                openStackConfigMap:
                  default: openstack-config
                  description: The ConfigMap with clouds.yaml.
                  type: string
                openStackConfigSecret:
                  default: openstack-config-secret
                  description: The Secret with secure.yaml and cloudrc.
                  type: string
                caBundleSecretName:
                  description: A Secret whose tls-ca-bundle.pem the client trusts.
                  type: string
                nodeSelector:
                  type: object
                  additionalProperties:
                    type: string
                env:
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                      value:
                        type: string
                    required:
                      - name
                    x-kubernetes-preserve-unknown-fields: true
                containerImage:
                  default: ""
                  type: string
              x-kubernetes-preserve-unknown-fields: true
            status:
              type: object
              properties:
                conditions:
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                      reason:
                        type: string
                      severity:
                        type: string
                      message:
                        type: string
                      lastTransitionTime:
                        type: string
                        format: date-time
                    required:
                      - type
                      - status
                podName:
                  type: string
                hash:
                  type: object
                  additionalProperties:
                    type: string
                observedGeneration:
                  type: integer
                  minimum: -9007199254740991
                  maximum: 9007199254740991
                  description: The generation that this status describes.
          description: A pod with the openstack command, signed in to the cloud in its namespace.
