# Written by "npm run manifests". Change it with a kustomize overlay, not here.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: evenkeel-gateway
  namespace: evenkeel-designate
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: gateway
    app.kubernetes.io/instance: evenkeel-designate
    app.kubernetes.io/managed-by: evenkeel
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evenkeel-designate:gateway
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: gateway
    app.kubernetes.io/instance: evenkeel-designate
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
      - secrets
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - get
      - list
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
      - evenkeel-gateway.evenkeel-designate.webhooks.evenkeel.dev
    verbs:
      - create
      - get
      - patch
  - apiGroups:
      - apiextensions.k8s.io
    resources:
      - customresourcedefinitions
    verbs:
      - get
      - list
  - apiGroups:
      - dns.openstack.org
    resources:
      - designates
      - recordsets
      - zones
    verbs:
      - get
      - list
      - patch
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: evenkeel-designate:gateway
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: gateway
    app.kubernetes.io/instance: evenkeel-designate
    app.kubernetes.io/managed-by: evenkeel
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: evenkeel-designate:gateway
subjects:
  - kind: ServiceAccount
    name: evenkeel-gateway
    namespace: evenkeel-designate
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: evenkeel-designate:gateway
  namespace: evenkeel-designate
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: gateway
    app.kubernetes.io/instance: evenkeel-designate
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
      - evenkeel-gateway.evenkeel-designate.webhooks.evenkeel.dev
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
  name: evenkeel-designate:gateway
  namespace: evenkeel-designate
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: gateway
    app.kubernetes.io/instance: evenkeel-designate
    app.kubernetes.io/managed-by: evenkeel
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: evenkeel-designate:gateway
subjects:
  - kind: ServiceAccount
    name: evenkeel-gateway
    namespace: evenkeel-designate
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: evenkeel-worker
  namespace: evenkeel-designate
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: worker
    app.kubernetes.io/instance: evenkeel-designate
    app.kubernetes.io/managed-by: evenkeel
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evenkeel-designate:worker
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: worker
    app.kubernetes.io/instance: evenkeel-designate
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
  - apiGroups:
      - ""
    resources:
      - namespaces
      - secrets
    verbs:
      - get
      - list
  - apiGroups:
      - apiextensions.k8s.io
    resources:
      - customresourcedefinitions
    verbs:
      - get
      - list
  - apiGroups:
      - dns.openstack.org
    resources:
      - zones
    verbs:
      - create
      - delete
      - get
      - list
      - patch
      - watch
  - apiGroups:
      - dns.openstack.org
    resources:
      - recordsets
    verbs:
      - get
      - list
      - patch
      - watch
  - apiGroups:
      - dns.openstack.org
    resources:
      - designates
    verbs:
      - get
      - list
      - patch
  - apiGroups:
      - dns.openstack.org
    resources:
      - designates/status
      - recordsets/status
      - zones/status
    verbs:
      - patch
  - apiGroups:
      - dns.openstack.org
    resources:
      - designates/finalizers
      - zones/finalizers
    verbs:
      - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: evenkeel-designate:worker
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: worker
    app.kubernetes.io/instance: evenkeel-designate
    app.kubernetes.io/managed-by: evenkeel
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: evenkeel-designate:worker
subjects:
  - kind: ServiceAccount
    name: evenkeel-worker
    namespace: evenkeel-designate
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: evenkeel-designate:worker
  namespace: evenkeel-designate
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: worker
    app.kubernetes.io/instance: evenkeel-designate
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
  name: evenkeel-designate:worker
  namespace: evenkeel-designate
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: worker
    app.kubernetes.io/instance: evenkeel-designate
    app.kubernetes.io/managed-by: evenkeel
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: evenkeel-designate:worker
subjects:
  - kind: ServiceAccount
    name: evenkeel-worker
    namespace: evenkeel-designate
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: evenkeel-gateway
  namespace: evenkeel-designate
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: gateway
    app.kubernetes.io/instance: evenkeel-designate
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
  namespace: evenkeel-designate
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: worker
    app.kubernetes.io/instance: evenkeel-designate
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
  namespace: evenkeel-designate
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: valkey
    app.kubernetes.io/instance: evenkeel-designate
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
  namespace: evenkeel-designate
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: gateway
    app.kubernetes.io/instance: evenkeel-designate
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
  namespace: evenkeel-designate
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: worker
    app.kubernetes.io/instance: evenkeel-designate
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
  namespace: evenkeel-designate
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: valkey
    app.kubernetes.io/instance: evenkeel-designate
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
  namespace: evenkeel-designate
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: valkey
    app.kubernetes.io/instance: evenkeel-designate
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
        app.kubernetes.io/instance: evenkeel-designate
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
  namespace: evenkeel-designate
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: gateway
    app.kubernetes.io/instance: evenkeel-designate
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
        app.kubernetes.io/instance: evenkeel-designate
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
            - designate
            - "--host=::"
            - --port=8080
            - --webhook-service=$(EVENKEEL_NAMESPACE)/evenkeel-gateway
            - --webhook-name=evenkeel-gateway.evenkeel-designate.webhooks.evenkeel.dev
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
  namespace: evenkeel-designate
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: gateway
    app.kubernetes.io/instance: evenkeel-designate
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
  namespace: evenkeel-designate
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: worker
    app.kubernetes.io/instance: evenkeel-designate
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
        app.kubernetes.io/instance: evenkeel-designate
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
            - designate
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
  name: evenkeel-gateway.evenkeel-designate.webhooks.evenkeel.dev
  labels:
    app.kubernetes.io/instance: evenkeel-designate
    app.kubernetes.io/managed-by: evenkeel
  annotations:
    admissions.enforcer/disabled: "true"
    evenkeel.dev/rules: oAvbAIPyyX80
webhooks:
  - name: mutate.zone.evenkeel.dev
    clientConfig:
      service:
        namespace: evenkeel-designate
        name: evenkeel-gateway
        port: 443
        path: /mutate-dns-openstack-org-v1-zone
    rules:
      - apiGroups:
          - dns.openstack.org
        apiVersions:
          - v1
        resources:
          - zones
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
            - evenkeel-designate
    objectSelector: {}
    failurePolicy: Fail
    timeoutSeconds: 10
    sideEffects: NoneOnDryRun
    admissionReviewVersions:
      - v1
  - name: home.mutate.zone.evenkeel.dev
    clientConfig:
      service:
        namespace: evenkeel-designate
        name: evenkeel-gateway
        port: 443
        path: /mutate-dns-openstack-org-v1-zone
    rules:
      - apiGroups:
          - dns.openstack.org
        apiVersions:
          - v1
        resources:
          - zones
        operations:
          - CREATE
          - UPDATE
        scope: "*"
    matchPolicy: Equivalent
    matchConditions:
      - name: more-than-finalizers
        expression: "request.operation != 'UPDATE' || (has(object.metadata.finalizers) ? has(oldObject.metadata.finalizers) && object.metadata.finalizers == oldObject.metadata.finalizers : !has(oldObject.metadata.finalizers)) || !(has(object.metadata.labels) ? has(oldObject.metadata.labels) && object.metadata.labels == oldObject.metadata.labels : !has(oldObject.metadata.labels)) || !(has(object.metadata.annotations) ? has(oldObject.metadata.annotations) && object.metadata.annotations == oldObject.metadata.annotations : !has(oldObject.metadata.annotations)) || !(has(object.metadata.ownerReferences) ? has(oldObject.metadata.ownerReferences) && object.metadata.ownerReferences == oldObject.metadata.ownerReferences : !has(oldObject.metadata.ownerReferences)) || object.exists(k, !(k in ['metadata', 'status']) && (!(k in oldObject) || object[k] != oldObject[k])) || oldObject.exists(k, k != 'status' && !(k in object))"
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: evenkeel-designate
    objectSelector: {}
    failurePolicy: Ignore
    timeoutSeconds: 10
    sideEffects: NoneOnDryRun
    admissionReviewVersions:
      - v1
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: evenkeel-gateway.evenkeel-designate.webhooks.evenkeel.dev
  labels:
    app.kubernetes.io/instance: evenkeel-designate
    app.kubernetes.io/managed-by: evenkeel
  annotations:
    admissions.enforcer/disabled: "true"
    evenkeel.dev/rules: ngJhx-58gCPv
webhooks:
  - name: validate.designate.evenkeel.dev
    clientConfig:
      service:
        namespace: evenkeel-designate
        name: evenkeel-gateway
        port: 443
        path: /validate-dns-openstack-org-v1-designate
    rules:
      - apiGroups:
          - dns.openstack.org
        apiVersions:
          - v1
        resources:
          - designates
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
            - evenkeel-designate
    objectSelector: {}
    failurePolicy: Fail
    timeoutSeconds: 10
    sideEffects: NoneOnDryRun
    admissionReviewVersions:
      - v1
  - name: home.validate.designate.evenkeel.dev
    clientConfig:
      service:
        namespace: evenkeel-designate
        name: evenkeel-gateway
        port: 443
        path: /validate-dns-openstack-org-v1-designate
    rules:
      - apiGroups:
          - dns.openstack.org
        apiVersions:
          - v1
        resources:
          - designates
        operations:
          - CREATE
          - UPDATE
        scope: "*"
    matchPolicy: Equivalent
    matchConditions:
      - name: more-than-finalizers
        expression: "request.operation != 'UPDATE' || (has(object.metadata.finalizers) ? has(oldObject.metadata.finalizers) && object.metadata.finalizers == oldObject.metadata.finalizers : !has(oldObject.metadata.finalizers)) || !(has(object.metadata.labels) ? has(oldObject.metadata.labels) && object.metadata.labels == oldObject.metadata.labels : !has(oldObject.metadata.labels)) || !(has(object.metadata.annotations) ? has(oldObject.metadata.annotations) && object.metadata.annotations == oldObject.metadata.annotations : !has(oldObject.metadata.annotations)) || !(has(object.metadata.ownerReferences) ? has(oldObject.metadata.ownerReferences) && object.metadata.ownerReferences == oldObject.metadata.ownerReferences : !has(oldObject.metadata.ownerReferences)) || object.exists(k, !(k in ['metadata', 'status']) && (!(k in oldObject) || object[k] != oldObject[k])) || oldObject.exists(k, k != 'status' && !(k in object))"
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: evenkeel-designate
    objectSelector: {}
    failurePolicy: Ignore
    timeoutSeconds: 10
    sideEffects: NoneOnDryRun
    admissionReviewVersions:
      - v1
  - name: validate.zone.evenkeel.dev
    clientConfig:
      service:
        namespace: evenkeel-designate
        name: evenkeel-gateway
        port: 443
        path: /validate-dns-openstack-org-v1-zone
    rules:
      - apiGroups:
          - dns.openstack.org
        apiVersions:
          - v1
        resources:
          - zones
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
            - evenkeel-designate
    objectSelector: {}
    failurePolicy: Fail
    timeoutSeconds: 10
    sideEffects: NoneOnDryRun
    admissionReviewVersions:
      - v1
  - name: home.validate.zone.evenkeel.dev
    clientConfig:
      service:
        namespace: evenkeel-designate
        name: evenkeel-gateway
        port: 443
        path: /validate-dns-openstack-org-v1-zone
    rules:
      - apiGroups:
          - dns.openstack.org
        apiVersions:
          - v1
        resources:
          - zones
        operations:
          - CREATE
          - UPDATE
        scope: "*"
    matchPolicy: Equivalent
    matchConditions:
      - name: more-than-finalizers
        expression: "request.operation != 'UPDATE' || (has(object.metadata.finalizers) ? has(oldObject.metadata.finalizers) && object.metadata.finalizers == oldObject.metadata.finalizers : !has(oldObject.metadata.finalizers)) || !(has(object.metadata.labels) ? has(oldObject.metadata.labels) && object.metadata.labels == oldObject.metadata.labels : !has(oldObject.metadata.labels)) || !(has(object.metadata.annotations) ? has(oldObject.metadata.annotations) && object.metadata.annotations == oldObject.metadata.annotations : !has(oldObject.metadata.annotations)) || !(has(object.metadata.ownerReferences) ? has(oldObject.metadata.ownerReferences) && object.metadata.ownerReferences == oldObject.metadata.ownerReferences : !has(oldObject.metadata.ownerReferences)) || object.exists(k, !(k in ['metadata', 'status']) && (!(k in oldObject) || object[k] != oldObject[k])) || oldObject.exists(k, k != 'status' && !(k in object))"
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: evenkeel-designate
    objectSelector: {}
    failurePolicy: Ignore
    timeoutSeconds: 10
    sideEffects: NoneOnDryRun
    admissionReviewVersions:
      - v1
  - name: validate.recordset.evenkeel.dev
    clientConfig:
      service:
        namespace: evenkeel-designate
        name: evenkeel-gateway
        port: 443
        path: /validate-dns-openstack-org-v1-recordset
    rules:
      - apiGroups:
          - dns.openstack.org
        apiVersions:
          - v1
        resources:
          - recordsets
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
            - evenkeel-designate
    objectSelector: {}
    failurePolicy: Fail
    timeoutSeconds: 10
    sideEffects: NoneOnDryRun
    admissionReviewVersions:
      - v1
  - name: home.validate.recordset.evenkeel.dev
    clientConfig:
      service:
        namespace: evenkeel-designate
        name: evenkeel-gateway
        port: 443
        path: /validate-dns-openstack-org-v1-recordset
    rules:
      - apiGroups:
          - dns.openstack.org
        apiVersions:
          - v1
        resources:
          - recordsets
        operations:
          - CREATE
          - UPDATE
        scope: "*"
    matchPolicy: Equivalent
    matchConditions:
      - name: more-than-finalizers
        expression: "request.operation != 'UPDATE' || (has(object.metadata.finalizers) ? has(oldObject.metadata.finalizers) && object.metadata.finalizers == oldObject.metadata.finalizers : !has(oldObject.metadata.finalizers)) || !(has(object.metadata.labels) ? has(oldObject.metadata.labels) && object.metadata.labels == oldObject.metadata.labels : !has(oldObject.metadata.labels)) || !(has(object.metadata.annotations) ? has(oldObject.metadata.annotations) && object.metadata.annotations == oldObject.metadata.annotations : !has(oldObject.metadata.annotations)) || !(has(object.metadata.ownerReferences) ? has(oldObject.metadata.ownerReferences) && object.metadata.ownerReferences == oldObject.metadata.ownerReferences : !has(oldObject.metadata.ownerReferences)) || object.exists(k, !(k in ['metadata', 'status']) && (!(k in oldObject) || object[k] != oldObject[k])) || oldObject.exists(k, k != 'status' && !(k in object))"
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: evenkeel-designate
    objectSelector: {}
    failurePolicy: Ignore
    timeoutSeconds: 10
    sideEffects: NoneOnDryRun
    admissionReviewVersions:
      - v1
