# Written by "npm run manifests". Change it with a kustomize overlay, not here.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: evenkeel-gateway
  namespace: evenkeel-cdi
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: gateway
    app.kubernetes.io/instance: evenkeel-cdi
    app.kubernetes.io/managed-by: evenkeel
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evenkeel-cdi:gateway
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: gateway
    app.kubernetes.io/instance: evenkeel-cdi
    app.kubernetes.io/managed-by: evenkeel
rules:
  - apiGroups:
      - ""
    resources:
      - namespaces
    resourceNames:
      - kube-system
    verbs:
      - get
  - apiGroups:
      - ""
    resources:
      - configmaps
      - namespaces
      - persistentvolumeclaims
      - secrets
      - serviceaccounts
      - services
    verbs:
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - events
    verbs:
      - list
  - apiGroups:
      - admissionregistration.k8s.io
    resources:
      - mutatingwebhookconfigurations
      - validatingwebhookconfigurations
    resourceNames:
      - evenkeel-gateway.evenkeel-cdi.webhooks.evenkeel.dev
    verbs:
      - create
      - get
      - patch
  - apiGroups:
      - admissionregistration.k8s.io
    resources:
      - mutatingwebhookconfigurations
      - validatingwebhookconfigurations
    verbs:
      - list
      - watch
  - apiGroups:
      - apiextensions.k8s.io
    resources:
      - customresourcedefinitions
    verbs:
      - list
      - watch
  - apiGroups:
      - apiregistration.k8s.io
    resources:
      - apiservices
    verbs:
      - list
      - watch
  - apiGroups:
      - apps
    resources:
      - deployments
    verbs:
      - list
      - watch
  - apiGroups:
      - cdi.kubevirt.io
    resources:
      - cdis
    verbs:
      - get
      - list
      - patch
      - watch
  - apiGroups:
      - cdi.kubevirt.io
    resources:
      - cdiconfigs
      - datavolumes
      - objecttransfers
      - storageprofiles
    verbs:
      - list
      - watch
  - apiGroups:
      - monitoring.coreos.com
    resources:
      - servicemonitors
    verbs:
      - list
      - watch
  - apiGroups:
      - populator.storage.k8s.io
    resources:
      - volumepopulators
    verbs:
      - list
      - watch
  - apiGroups:
      - rbac.authorization.k8s.io
    resources:
      - clusterrolebindings
      - clusterroles
      - rolebindings
      - roles
    verbs:
      - list
      - watch
  - apiGroups:
      - route.openshift.io
    resources:
      - routes
    verbs:
      - list
      - watch
  - apiGroups:
      - scheduling.k8s.io
    resources:
      - priorityclasses
    verbs:
      - list
      - watch
  - apiGroups:
      - security.openshift.io
    resources:
      - securitycontextconstraints
    verbs:
      - list
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: evenkeel-cdi:gateway
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: gateway
    app.kubernetes.io/instance: evenkeel-cdi
    app.kubernetes.io/managed-by: evenkeel
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: evenkeel-cdi:gateway
subjects:
  - kind: ServiceAccount
    name: evenkeel-gateway
    namespace: evenkeel-cdi
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: evenkeel-cdi:gateway
  namespace: evenkeel-cdi
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: gateway
    app.kubernetes.io/instance: evenkeel-cdi
    app.kubernetes.io/managed-by: evenkeel
rules:
  - apiGroups:
      - ""
    resources:
      - secrets
    resourceNames:
      - evenkeel
    verbs:
      - create
      - get
      - patch
  - apiGroups:
      - ""
    resources:
      - secrets
    resourceNames:
      - evenkeel-gateway.evenkeel-cdi.webhooks.evenkeel.dev
    verbs:
      - create
      - get
      - patch
  - apiGroups:
      - ""
    resources:
      - configmaps
    resourceNames:
      - evenkeel-pauses
    verbs:
      - create
      - list
      - patch
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: evenkeel-cdi:gateway
  namespace: evenkeel-cdi
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: gateway
    app.kubernetes.io/instance: evenkeel-cdi
    app.kubernetes.io/managed-by: evenkeel
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: evenkeel-cdi:gateway
subjects:
  - kind: ServiceAccount
    name: evenkeel-gateway
    namespace: evenkeel-cdi
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: evenkeel-worker
  namespace: evenkeel-cdi
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: worker
    app.kubernetes.io/instance: evenkeel-cdi
    app.kubernetes.io/managed-by: evenkeel
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evenkeel-cdi:worker
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: worker
    app.kubernetes.io/instance: evenkeel-cdi
    app.kubernetes.io/managed-by: evenkeel
rules:
  - apiGroups:
      - ""
    resources:
      - namespaces
    resourceNames:
      - kube-system
    verbs:
      - get
  - apiGroups:
      - ""
    resources:
      - persistentvolumeclaims
    verbs:
      - create
      - delete
      - deletecollection
      - get
      - list
      - patch
      - update
      - watch
  - apiGroups:
      - ""
    resources:
      - configmaps
    verbs:
      - create
      - delete
      - get
      - list
      - patch
      - update
      - watch
  - apiGroups:
      - ""
    resources:
      - namespaces
      - secrets
      - services
    verbs:
      - create
      - delete
      - get
      - list
      - patch
      - watch
  - apiGroups:
      - ""
    resources:
      - serviceaccounts
    verbs:
      - create
      - delete
      - get
      - list
      - patch
  - apiGroups:
      - ""
    resources:
      - pods
    verbs:
      - create
      - delete
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - podtemplates
    verbs:
      - create
      - delete
      - get
      - patch
  - apiGroups:
      - ""
    resources:
      - events
    verbs:
      - create
      - get
      - list
      - patch
      - watch
  - apiGroups:
      - ""
    resources:
      - persistentvolumes
    verbs:
      - get
      - list
      - update
      - watch
  - apiGroups:
      - ""
    resources:
      - endpoints
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - persistentvolumeclaims/status
    verbs:
      - patch
  - apiGroups:
      - ""
    resources:
      - configmaps/finalizers
      - namespaces/finalizers
      - persistentvolumeclaims/finalizers
      - pods/finalizers
      - secrets/finalizers
      - serviceaccounts/finalizers
      - services/finalizers
    verbs:
      - update
  - apiGroups:
      - admissionregistration.k8s.io
    resources:
      - mutatingwebhookconfigurations
      - validatingwebhookconfigurations
    verbs:
      - create
      - delete
      - get
      - list
      - patch
  - apiGroups:
      - admissionregistration.k8s.io
    resources:
      - mutatingwebhookconfigurations/finalizers
      - validatingwebhookconfigurations/finalizers
    verbs:
      - update
  - apiGroups:
      - apiextensions.k8s.io
    resources:
      - customresourcedefinitions
    verbs:
      - create
      - delete
      - get
      - list
      - patch
      - watch
  - apiGroups:
      - apiextensions.k8s.io
    resources:
      - customresourcedefinitions/status
    verbs:
      - patch
  - apiGroups:
      - apiextensions.k8s.io
    resources:
      - customresourcedefinitions/finalizers
    verbs:
      - update
  - apiGroups:
      - apiregistration.k8s.io
    resources:
      - apiservices
    verbs:
      - create
      - delete
      - get
      - list
      - patch
  - apiGroups:
      - apiregistration.k8s.io
    resources:
      - apiservices/finalizers
    verbs:
      - update
  - apiGroups:
      - apps
    resources:
      - deployments
    verbs:
      - create
      - delete
      - get
      - list
      - patch
  - apiGroups:
      - apps
    resources:
      - deployments/finalizers
    verbs:
      - update
  - apiGroups:
      - authentication.k8s.io
    resources:
      - tokenreviews
    verbs:
      - create
  - apiGroups:
      - authorization.k8s.io
    resources:
      - subjectaccessreviews
    verbs:
      - create
  - apiGroups:
      - batch
    resources:
      - cronjobs
    verbs:
      - create
      - delete
      - deletecollection
      - get
      - list
      - update
      - watch
  - apiGroups:
      - batch
    resources:
      - jobs
    verbs:
      - create
      - deletecollection
      - list
      - watch
  - apiGroups:
      - cdi.kubevirt.io
    resources:
      - dataimportcrons
    verbs:
      - "*"
      - get
      - list
      - patch
      - update
      - watch
  - apiGroups:
      - cdi.kubevirt.io
    resources:
      - datavolumes
    verbs:
      - "*"
      - get
      - list
      - patch
      - watch
  - apiGroups:
      - cdi.kubevirt.io
    resources:
      - datasources
      - volumeclonesources
      - volumeimportsources
      - volumeuploadsources
    verbs:
      - "*"
      - get
      - list
      - watch
  - apiGroups:
      - cdi.kubevirt.io
    resources:
      - "*"
    verbs:
      - "*"
  - apiGroups:
      - cdi.kubevirt.io
    resources:
      - datavolumes/source
    verbs:
      - create
  - apiGroups:
      - cdi.kubevirt.io
    resources:
      - cdiconfigs
      - cdis
      - objecttransfers
      - storageprofiles
    verbs:
      - get
      - list
      - patch
      - watch
  - apiGroups:
      - cdi.kubevirt.io
    resources:
      - cdiconfigs/status
      - cdis/status
      - datavolumes/status
      - objecttransfers/status
      - storageprofiles/status
    verbs:
      - patch
  - apiGroups:
      - cdi.kubevirt.io
    resources:
      - cdis/finalizers
    verbs:
      - update
  - apiGroups:
      - config.openshift.io
    resources:
      - infrastructures
      - proxies
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - config.openshift.io
    resources:
      - clusterversions
    verbs:
      - get
  - apiGroups:
      - coordination.k8s.io
    resources:
      - leases
    verbs:
      - create
      - get
      - update
  - apiGroups:
      - forklift.cdi.kubevirt.io
    resources:
      - openstackvolumepopulators
      - ovirtvolumepopulators
    verbs:
      - "*"
      - get
      - list
      - watch
  - apiGroups:
      - forklift.cdi.kubevirt.io
    resources:
      - "*"
    verbs:
      - "*"
  - apiGroups:
      - image.openshift.io
    resources:
      - imagestreams
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - kubevirt.io
    resources:
      - virtualmachines/finalizers
    verbs:
      - update
  - apiGroups:
      - monitoring.coreos.com
    resources:
      - servicemonitors
    verbs:
      - create
      - delete
      - get
      - list
      - patch
  - apiGroups:
      - monitoring.coreos.com
    resources:
      - servicemonitors/finalizers
    verbs:
      - update
  - apiGroups:
      - networking.k8s.io
    resources:
      - ingresses
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - populator.storage.k8s.io
    resources:
      - volumepopulators
    verbs:
      - create
      - delete
      - get
      - list
      - patch
  - apiGroups:
      - populator.storage.k8s.io
    resources:
      - volumepopulators/finalizers
    verbs:
      - update
  - apiGroups:
      - rbac.authorization.k8s.io
    resources:
      - clusterrolebindings
      - clusterroles
      - rolebindings
      - roles
    verbs:
      - create
      - delete
      - get
      - list
      - patch
  - apiGroups:
      - rbac.authorization.k8s.io
    resources:
      - clusterrolebindings/finalizers
      - clusterroles/finalizers
      - rolebindings/finalizers
      - roles/finalizers
    verbs:
      - update
  - apiGroups:
      - route.openshift.io
    resources:
      - routes
    verbs:
      - create
      - delete
      - get
      - list
      - patch
      - watch
  - apiGroups:
      - route.openshift.io
    resources:
      - routes/custom-host
    verbs:
      - create
      - update
  - apiGroups:
      - route.openshift.io
    resources:
      - routes/finalizers
    verbs:
      - update
  - apiGroups:
      - scheduling.k8s.io
    resources:
      - priorityclasses
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - security.openshift.io
    resources:
      - securitycontextconstraints
    verbs:
      - create
      - delete
      - get
      - list
      - patch
  - apiGroups:
      - security.openshift.io
    resources:
      - securitycontextconstraints/finalizers
    verbs:
      - update
  - apiGroups:
      - snapshot.storage.k8s.io
    resources:
      - volumesnapshots
    verbs:
      - create
      - delete
      - deletecollection
      - get
      - list
      - update
      - watch
  - apiGroups:
      - snapshot.storage.k8s.io
    resources:
      - volumesnapshotclasses
      - volumesnapshotcontents
    verbs:
      - create
      - delete
      - get
      - list
      - watch
  - apiGroups:
      - storage.k8s.io
    resources:
      - csidrivers
      - storageclasses
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - upload.cdi.kubevirt.io
    resources:
      - uploadtokenrequests
    verbs:
      - "*"
  - nonResourceURLs:
      - /debug/pprof
    verbs:
      - get
  - nonResourceURLs:
      - /debug/pprof/*
    verbs:
      - get
  - nonResourceURLs:
      - /metrics
    verbs:
      - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: evenkeel-cdi:worker
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: worker
    app.kubernetes.io/instance: evenkeel-cdi
    app.kubernetes.io/managed-by: evenkeel
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: evenkeel-cdi:worker
subjects:
  - kind: ServiceAccount
    name: evenkeel-worker
    namespace: evenkeel-cdi
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: evenkeel-cdi:worker
  namespace: evenkeel-cdi
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: worker
    app.kubernetes.io/instance: evenkeel-cdi
    app.kubernetes.io/managed-by: evenkeel
rules:
  - apiGroups:
      - ""
    resources:
      - pods
    verbs:
      - get
  - apiGroups:
      - apps
    resources:
      - replicasets
    verbs:
      - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: evenkeel-cdi:worker
  namespace: evenkeel-cdi
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: worker
    app.kubernetes.io/instance: evenkeel-cdi
    app.kubernetes.io/managed-by: evenkeel
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: evenkeel-cdi:worker
subjects:
  - kind: ServiceAccount
    name: evenkeel-worker
    namespace: evenkeel-cdi
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: evenkeel-gateway
  namespace: evenkeel-cdi
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: gateway
    app.kubernetes.io/instance: evenkeel-cdi
    app.kubernetes.io/managed-by: evenkeel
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
              evenkeel.dev/http-access: "true"
      ports:
        - protocol: TCP
          port: 8080
    - ports:
        - protocol: TCP
          port: 10250
        - protocol: TCP
          port: 9443
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: evenkeel-worker
  namespace: evenkeel-cdi
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: worker
    app.kubernetes.io/instance: evenkeel-cdi
    app.kubernetes.io/managed-by: evenkeel
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: evenkeel
      app.kubernetes.io/component: worker
  policyTypes:
    - Ingress
  ingress:
    - from:
        - namespaceSelector:
            matchLabels:
              evenkeel.dev/http-access: "true"
      ports:
        - protocol: TCP
          port: 8080
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: evenkeel-valkey
  namespace: evenkeel-cdi
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: valkey
    app.kubernetes.io/instance: evenkeel-cdi
    app.kubernetes.io/managed-by: evenkeel
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: evenkeel
      app.kubernetes.io/component: valkey
  policyTypes:
    - Ingress
    - Egress
  ingress:
    - from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: evenkeel
              app.kubernetes.io/component: gateway
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: evenkeel
              app.kubernetes.io/component: worker
      ports:
        - protocol: TCP
          port: 6379
---
apiVersion: v1
kind: Service
metadata:
  name: evenkeel-gateway
  namespace: evenkeel-cdi
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: gateway
    app.kubernetes.io/instance: evenkeel-cdi
    app.kubernetes.io/managed-by: evenkeel
spec:
  selector:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: gateway
  ports:
    - name: http
      port: 8080
      targetPort: http
    - name: webhooks
      port: 443
      targetPort: webhooks
---
apiVersion: v1
kind: Service
metadata:
  name: evenkeel-worker
  namespace: evenkeel-cdi
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: worker
    app.kubernetes.io/instance: evenkeel-cdi
    app.kubernetes.io/managed-by: evenkeel
spec:
  selector:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: worker
  ports:
    - name: http
      port: 8080
      targetPort: http
---
apiVersion: v1
kind: Service
metadata:
  name: evenkeel-valkey
  namespace: evenkeel-cdi
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: valkey
    app.kubernetes.io/instance: evenkeel-cdi
    app.kubernetes.io/managed-by: evenkeel
spec:
  selector:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: valkey
  ports:
    - name: valkey
      port: 6379
      targetPort: valkey
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: evenkeel-valkey
  namespace: evenkeel-cdi
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: valkey
    app.kubernetes.io/instance: evenkeel-cdi
    app.kubernetes.io/managed-by: evenkeel
spec:
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/name: evenkeel
      app.kubernetes.io/component: valkey
  template:
    metadata:
      labels:
        app.kubernetes.io/name: evenkeel
        app.kubernetes.io/component: valkey
        app.kubernetes.io/instance: evenkeel-cdi
        app.kubernetes.io/managed-by: evenkeel
    spec:
      automountServiceAccountToken: false
      tolerations:
        - key: node.kubernetes.io/not-ready
          operator: Exists
          effect: NoExecute
          tolerationSeconds: 30
        - key: node.kubernetes.io/unreachable
          operator: Exists
          effect: NoExecute
          tolerationSeconds: 30
      enableServiceLinks: false
      securityContext:
        runAsUser: 999
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: valkey
          image: docker.io/valkey/valkey:9.1.0-alpine
          command:
            - valkey-server
          args:
            - --port
            - "6379"
            - --requirepass
            - $(REDIS_PASSWORD)
            - --save
            - ""
            - --maxmemory
            - 768mb
            - --maxmemory-policy
            - noeviction
          env:
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef:
                  name: evenkeel
                  key: REDIS_PASSWORD
          ports:
            - name: valkey
              containerPort: 6379
          resources:
            requests:
              cpu: 100m
              memory: 128Mi
            limits:
              memory: 1Gi
          readinessProbe:
            tcpSocket:
              port: valkey
            periodSeconds: 5
          livenessProbe:
            tcpSocket:
              port: valkey
            periodSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop:
                - ALL
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: evenkeel-gateway
  namespace: evenkeel-cdi
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: gateway
    app.kubernetes.io/instance: evenkeel-cdi
    app.kubernetes.io/managed-by: evenkeel
spec:
  replicas: 2
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: evenkeel
      app.kubernetes.io/component: gateway
  template:
    metadata:
      labels:
        app.kubernetes.io/name: evenkeel
        app.kubernetes.io/component: gateway
        app.kubernetes.io/instance: evenkeel-cdi
        app.kubernetes.io/managed-by: evenkeel
    spec:
      serviceAccountName: evenkeel-gateway
      terminationGracePeriodSeconds: 30
      volumes:
        - name: tmp
          emptyDir: {}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: evenkeel
              app.kubernetes.io/component: gateway
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      initContainers:
        - name: credentials
          image: localhost/evenkeel:0.1.0
          args:
            - credentials
          env:
            - name: EVENKEEL_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
          resources:
            requests:
              cpu: 100m
              memory: 192Mi
            limits:
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop:
                - ALL
      containers:
        - name: gateway
          image: localhost/evenkeel:0.1.0
          resources:
            requests:
              cpu: 100m
              memory: 192Mi
            limits:
              memory: 512Mi
          volumeMounts:
            - name: tmp
              mountPath: /tmp
          args:
            - gateway
            - cdi
            - "--host=::"
            - --port=8080
            - --webhook-service=$(EVENKEEL_NAMESPACE)/evenkeel-gateway
            - --webhook-name=evenkeel-gateway.evenkeel-cdi.webhooks.evenkeel.dev
            - --webhook-port=10250
          env:
            - name: EVENKEEL_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef:
                  name: evenkeel
                  key: REDIS_PASSWORD
            - name: REDIS_URL
              value: redis://:$(REDIS_PASSWORD)@evenkeel-valkey:6379
            - name: REDIS_PREFIX
              value: $(EVENKEEL_NAMESPACE)
            - name: CDI_CRD_SOURCE
              value: https://raw.githubusercontent.com/kubevirt/containerized-data-importer/v1.66.0/pkg/operator/resources/crds_generated.go
            - name: CDI_CRD_SHA256
              value: 3d7e6bd957b6157dd77d97321bc49a8791525d4c13460b0a44df1a6db0c1cc90
            - name: EVENKEEL_TOKEN
              valueFrom:
                secretKeyRef:
                  name: evenkeel
                  key: EVENKEEL_TOKEN
            - name: EVENKEEL_READ_TOKEN
              valueFrom:
                secretKeyRef:
                  name: evenkeel
                  key: EVENKEEL_READ_TOKEN
          ports:
            - name: http
              containerPort: 8080
            - name: webhooks
              containerPort: 10250
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet:
              path: /readyz?exclude=redis&exclude=watches&exclude=controllers
              port: http
            periodSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop:
                - ALL
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: evenkeel-gateway
  namespace: evenkeel-cdi
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: gateway
    app.kubernetes.io/instance: evenkeel-cdi
    app.kubernetes.io/managed-by: evenkeel
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: evenkeel
      app.kubernetes.io/component: gateway
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: evenkeel-worker
  namespace: evenkeel-cdi
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: worker
    app.kubernetes.io/instance: evenkeel-cdi
    app.kubernetes.io/managed-by: evenkeel
spec:
  replicas: 2
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: evenkeel
      app.kubernetes.io/component: worker
  template:
    metadata:
      labels:
        app.kubernetes.io/name: evenkeel
        app.kubernetes.io/component: worker
        app.kubernetes.io/instance: evenkeel-cdi
        app.kubernetes.io/managed-by: evenkeel
    spec:
      serviceAccountName: evenkeel-worker
      terminationGracePeriodSeconds: 30
      volumes:
        - name: tmp
          emptyDir: {}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: evenkeel
              app.kubernetes.io/component: worker
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: worker
          image: localhost/evenkeel:0.1.0
          resources:
            requests:
              cpu: 100m
              memory: 192Mi
            limits:
              memory: 1Gi
          volumeMounts:
            - name: tmp
              mountPath: /tmp
          args:
            - worker
            - cdi
            - "--host=::"
            - --port=8080
          env:
            - name: EVENKEEL_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef:
                  name: evenkeel
                  key: REDIS_PASSWORD
            - name: REDIS_URL
              value: redis://:$(REDIS_PASSWORD)@evenkeel-valkey:6379
            - name: REDIS_PREFIX
              value: $(EVENKEEL_NAMESPACE)
            - name: CDI_CRD_SOURCE
              value: https://raw.githubusercontent.com/kubevirt/containerized-data-importer/v1.66.0/pkg/operator/resources/crds_generated.go
            - name: CDI_CRD_SHA256
              value: 3d7e6bd957b6157dd77d97321bc49a8791525d4c13460b0a44df1a6db0c1cc90
            - name: EVENKEEL_POD
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
          ports:
            - name: http
              containerPort: 8080
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop:
                - ALL
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: evenkeel-gateway.evenkeel-cdi.webhooks.evenkeel.dev
  labels:
    app.kubernetes.io/instance: evenkeel-cdi
    app.kubernetes.io/managed-by: evenkeel
  annotations:
    admissions.enforcer/disabled: "true"
    evenkeel.dev/rules: T1PNoYwrqgwD
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: evenkeel-gateway.evenkeel-cdi.webhooks.evenkeel.dev
  labels:
    app.kubernetes.io/instance: evenkeel-cdi
    app.kubernetes.io/managed-by: evenkeel
  annotations:
    admissions.enforcer/disabled: "true"
    evenkeel.dev/rules: sUWf4zPQaEuM
webhooks:
  - name: validate.cdi.evenkeel.dev
    clientConfig:
      service:
        namespace: evenkeel-cdi
        name: evenkeel-gateway
        port: 443
        path: /validate-cdi-kubevirt-io-v1beta1-cdi
    rules:
      - apiGroups:
          - cdi.kubevirt.io
        apiVersions:
          - v1beta1
          - v1alpha1
        resources:
          - cdis
        operations:
          - CREATE
          - UPDATE
        scope: "*"
    matchPolicy: Equivalent
    matchConditions:
      - name: more-than-finalizers
        expression: "request.operation != 'UPDATE' || (has(object.metadata.finalizers) ? has(oldObject.metadata.finalizers) && object.metadata.finalizers == oldObject.metadata.finalizers : !has(oldObject.metadata.finalizers)) || !(has(object.metadata.labels) ? has(oldObject.metadata.labels) && object.metadata.labels == oldObject.metadata.labels : !has(oldObject.metadata.labels)) || !(has(object.metadata.annotations) ? has(oldObject.metadata.annotations) && object.metadata.annotations == oldObject.metadata.annotations : !has(oldObject.metadata.annotations)) || !(has(object.metadata.ownerReferences) ? has(oldObject.metadata.ownerReferences) && object.metadata.ownerReferences == oldObject.metadata.ownerReferences : !has(oldObject.metadata.ownerReferences)) || object.exists(k, !(k in ['metadata', 'status']) && (!(k in oldObject) || object[k] != oldObject[k])) || oldObject.exists(k, k != 'status' && !(k in object))"
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values:
            - kube-system
            - evenkeel-cdi
    objectSelector: {}
    failurePolicy: Fail
    timeoutSeconds: 10
    sideEffects: NoneOnDryRun
    admissionReviewVersions:
      - v1
