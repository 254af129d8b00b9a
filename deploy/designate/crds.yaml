# Written by "npm run manifests". Change it with a kustomize overlay, not here.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: designates.dns.openstack.org
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  group: dns.openstack.org
  scope: Namespaced
  names:
    kind: Designate
    plural: designates
    singular: designate
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - type: string
          name: Cloud
          jsonPath: .spec.cloudname
        - type: integer
          name: Zones
          jsonPath: .status.zoneCount
        - type: string
          name: Ready
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - type: date
          name: Age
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
              type: object
              properties:
                credentials:
                  type: string
                  maxLength: 253
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                  description: A Secret in this namespace, with key clouds.yaml.
                cloudname:
                  type: string
                  minLength: 1
                  description: The entry of clouds.yaml to use.
              required:
                - credentials
                - cloudname
            status:
              type: object
              properties:
                scope:
                  type: string
                  description: PROJECT_ID@DNS_ENDPOINT. A login that gives another one stops the sync.
                zoneCount:
                  type: integer
                  minimum: -9007199254740991
                  maximum: 9007199254740991
                  description: How many zones Designate lists.
                observedGeneration:
                  type: integer
                  minimum: -9007199254740991
                  maximum: 9007199254740991
                  description: The generation that this status describes.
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
                    required:
                      - type
                      - status
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
          required:
            - spec
          description: An OpenStack project whose DNS zones are kept in step with the Zones of this namespace.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: zones.dns.openstack.org
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  group: dns.openstack.org
  scope: Namespaced
  names:
    kind: Zone
    plural: zones
    singular: zone
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - type: string
          name: Domain
          jsonPath: .spec.domain
        - type: integer
          name: TTL
          jsonPath: .spec.ttl
        - type: string
          name: Origin
          jsonPath: .status.origin
        - type: integer
          name: Serial
          jsonPath: .status.serial
        - type: string
          name: Ready
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - type: date
          name: Age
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
              type: object
              properties:
                domain:
                  type: string
                  minLength: 1
                  maxLength: 255
                  description: Such as example.com. Only its case and its final dot can change.
                  x-kubernetes-validations:
                    - rule: self.lowerAscii() == oldSelf.lowerAscii() || self.lowerAscii() == oldSelf.lowerAscii() + '.' || self.lowerAscii() + '.' == oldSelf.lowerAscii()
                      message: is immutable; declare a new Zone instead
                email:
                  description: The zone's contact. Designate needs one to create a zone.
                  type: string
                ttl:
                  description: In seconds.
                  type: integer
                  minimum: 0
                  maximum: 2147483647
                description:
                  type: string
                  maxLength: 160
                type:
                  default: PRIMARY
                  description: A SECONDARY zone copies its records from masters.
                  type: string
                  enum:
                    - PRIMARY
                    - SECONDARY
                masters:
                  description: "For a SECONDARY zone: HOST or HOST:PORT."
                  maxItems: 32
                  type: array
                  items:
                    type: string
                    maxLength: 260
                deletionPolicy:
                  description: "Unset: the zone is deleted only if this Zone created it, it has no records of others, and the delete is meant."
                  type: string
                  enum:
                    - Delete
                    - Retain
              required:
                - domain
            status:
              type: object
              properties:
                zoneId:
                  type: string
                designate:
                  type: string
                scope:
                  type: string
                  description: The project and endpoint that zoneId belongs to.
                domain:
                  type: string
                  description: The zone's name, as Designate spells it.
                nameServers:
                  type: array
                  items:
                    type: string
                  description: The servers to name in the parent zone, or at the registrar.
                recordsChecked:
                  type: string
                  description: The zone's ID, serial and state when the poll last compared its RecordSets.
                origin:
                  type: string
                  enum:
                    - Created
                    - Adopted
                    - Mirrored
                serial:
                  type: integer
                  minimum: -9007199254740991
                  maximum: 9007199254740991
                state:
                  type: string
                  description: The zone's status in Designate.
                updates:
                  type: object
                  properties:
                    generation:
                      type: integer
                      minimum: -9007199254740991
                      maximum: 9007199254740991
                    count:
                      type: integer
                      minimum: -9007199254740991
                      maximum: 9007199254740991
                    lastAt:
                      type: string
                    retryAt:
                      description: Set while something else keeps undoing the updates.
                      type: string
                  required:
                    - generation
                    - count
                    - lastAt
                  description: The latest updates in Designate that came in quick succession, for one generation of the spec.
                observedGeneration:
                  type: integer
                  minimum: -9007199254740991
                  maximum: 9007199254740991
                  description: The generation that this status describes.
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
                    required:
                      - type
                      - status
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
          required:
            - spec
          description: "A DNS zone: declared here and kept so in Designate, or mirrored from there."
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: recordsets.dns.openstack.org
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  group: dns.openstack.org
  scope: Namespaced
  names:
    kind: RecordSet
    plural: recordsets
    singular: recordset
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - type: string
          name: FQDN
          jsonPath: .status.fqdn
        - type: string
          name: Type
          jsonPath: .spec.type
        - type: string
          name: Records
          jsonPath: .spec.records
          priority: 1
        - type: string
          name: Ready
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - type: date
          name: Age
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
              type: object
              properties:
                zone:
                  type: string
                  maxLength: 253
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                  description: A Zone in this namespace, declared or mirrored.
                name:
                  type: string
                  minLength: 1
                  maxLength: 255
                  description: Such as www, www.example.com., *.dev, or @ for the zone itself.
                type:
                  type: string
                  maxLength: 16
                  description: A, AAAA, CAA, CNAME, MX, NS, PTR, SRV, SSHFP, TXT, in any case.
                  x-kubernetes-validations:
                    - rule: self.upperAscii() in ["A","AAAA","CAA","CNAME","MX","NS","PTR","SRV","SSHFP","TXT"]
                      message: must be one of A, AAAA, CAA, CNAME, MX, NS, PTR, SRV, SSHFP, TXT
                records:
                  minItems: 1
                  maxItems: 100
                  type: array
                  items:
                    type: string
                    maxLength: 8192
                  description: The values. Text needs no quotes or splitting.
                ttl:
                  description: "In seconds. Unset: the zone's."
                  type: integer
                  minimum: 0
                  maximum: 2147483647
                adopt:
                  description: Takes over a record set of this name and type that somebody else made.
                  type: boolean
                deletionPolicy:
                  description: "Unset: the records are deleted, unless this resource goes with its namespace or its CRD."
                  type: string
                  enum:
                    - Delete
                    - Retain
              required:
                - zone
                - name
                - type
                - records
            status:
              type: object
              properties:
                fqdn:
                  type: string
                  description: The whole name of the records.
                type:
                  type: string
                zoneId:
                  type: string
                recordSetId:
                  type: string
                designate:
                  type: string
                scope:
                  type: string
                  description: The project and endpoint that zoneId belongs to.
                previous:
                  type: array
                  items:
                    type: object
                    properties:
                      zoneId:
                        type: string
                      fqdn:
                        type: string
                      type:
                        type: string
                      recordSetId:
                        type: string
                    required:
                      - zoneId
                      - fqdn
                      - type
                  description: Where the records are moving from, in the same scope.
                heir:
                  type: string
                  description: During a swap of names, the RecordSet that takes over the previous place.
                updates:
                  type: object
                  properties:
                    generation:
                      type: integer
                      minimum: -9007199254740991
                      maximum: 9007199254740991
                    count:
                      type: integer
                      minimum: -9007199254740991
                      maximum: 9007199254740991
                    lastAt:
                      type: string
                    retryAt:
                      description: Set while something else keeps undoing the updates.
                      type: string
                  required:
                    - generation
                    - count
                    - lastAt
                  description: The latest updates in Designate that came in quick succession, for one generation of the spec.
                observedGeneration:
                  type: integer
                  minimum: -9007199254740991
                  maximum: 9007199254740991
                  description: The generation that this status describes.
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
                    required:
                      - type
                      - status
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
          required:
            - spec
          description: The DNS records of one name and type, which are kept so in Designate.
