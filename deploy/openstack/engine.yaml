# Written by "npm run manifests". Change it with a kustomize overlay, not here.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: evenkeel-gateway
  namespace: evenkeel-openstack
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: gateway
    app.kubernetes.io/instance: evenkeel-openstack
    app.kubernetes.io/managed-by: evenkeel
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evenkeel-openstack:gateway
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: gateway
    app.kubernetes.io/instance: evenkeel-openstack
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
      - pods
      - secrets
      - serviceaccounts
    verbs:
      - get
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
      - evenkeel-gateway.evenkeel-openstack.webhooks.evenkeel.dev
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
      - apps
    resources:
      - statefulsets
    verbs:
      - get
      - list
  - apiGroups:
      - cert-manager.io
    resources:
      - certificates
      - issuers
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - client.openstack.org
    resources:
      - openstackclients
    verbs:
      - get
      - list
      - patch
      - watch
  - apiGroups:
      - config.openshift.io
    resources:
      - imagedigestmirrorsets
      - images
    verbs:
      - get
      - list
  - apiGroups:
      - core.openstack.org
    resources:
      - openstackcontrolplanes
      - openstackversions
    verbs:
      - get
      - list
      - patch
      - watch
  - apiGroups:
      - keystone.openstack.org
    resources:
      - keystoneapis
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - operator.openshift.io
    resources:
      - imagecontentsourcepolicies
    verbs:
      - get
      - list
  - apiGroups:
      - rabbitmq.com
    resources:
      - rabbitmqclusters
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - rabbitmq.openstack.org
    resources:
      - rabbitmqs
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - rbac.authorization.k8s.io
    resources:
      - rolebindings
      - roles
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - telemetry.openstack.org
    resources:
      - metricstorages
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - topology.openstack.org
    resources:
      - topologies
    verbs:
      - get
      - list
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: evenkeel-openstack:gateway
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: gateway
    app.kubernetes.io/instance: evenkeel-openstack
    app.kubernetes.io/managed-by: evenkeel
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: evenkeel-openstack:gateway
subjects:
  - kind: ServiceAccount
    name: evenkeel-gateway
    namespace: evenkeel-openstack
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: evenkeel-openstack:gateway
  namespace: evenkeel-openstack
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: gateway
    app.kubernetes.io/instance: evenkeel-openstack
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
      - evenkeel-gateway.evenkeel-openstack.webhooks.evenkeel.dev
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
  name: evenkeel-openstack:gateway
  namespace: evenkeel-openstack
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: gateway
    app.kubernetes.io/instance: evenkeel-openstack
    app.kubernetes.io/managed-by: evenkeel
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: evenkeel-openstack:gateway
subjects:
  - kind: ServiceAccount
    name: evenkeel-gateway
    namespace: evenkeel-openstack
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: evenkeel-worker
  namespace: evenkeel-openstack
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: worker
    app.kubernetes.io/instance: evenkeel-openstack
    app.kubernetes.io/managed-by: evenkeel
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evenkeel-openstack:worker
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: worker
    app.kubernetes.io/instance: evenkeel-openstack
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
      - pods
      - secrets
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
      - configmaps
    verbs:
      - delete
      - get
      - list
      - patch
  - apiGroups:
      - ""
    resources:
      - configmaps/status
    verbs:
      - patch
  - apiGroups:
      - ""
    resources:
      - pods/finalizers
      - secrets/finalizers
      - serviceaccounts/finalizers
    verbs:
      - update
  - apiGroups:
      - apiextensions.k8s.io
    resources:
      - customresourcedefinitions
    verbs:
      - get
      - list
  - apiGroups:
      - apps
    resources:
      - statefulsets
    verbs:
      - get
      - list
  - apiGroups:
      - cert-manager.io
    resources:
      - certificates
      - issuers
    verbs:
      - create
      - delete
      - get
      - list
      - patch
  - apiGroups:
      - cert-manager.io
    resources:
      - certificates/finalizers
      - issuers/finalizers
    verbs:
      - update
  - apiGroups:
      - client.openstack.org
    resources:
      - openstackclients
    verbs:
      - create
      - delete
      - get
      - list
      - patch
  - apiGroups:
      - client.openstack.org
    resources:
      - openstackclients/status
    verbs:
      - patch
  - apiGroups:
      - client.openstack.org
    resources:
      - openstackclients/finalizers
    verbs:
      - update
  - apiGroups:
      - config.openshift.io
    resources:
      - imagedigestmirrorsets
      - images
    verbs:
      - get
      - list
  - apiGroups:
      - core.openstack.org
    resources:
      - openstackversions
    verbs:
      - create
      - delete
      - get
      - list
      - patch
      - watch
  - apiGroups:
      - core.openstack.org
    resources:
      - openstackcontrolplanes
    verbs:
      - get
      - list
      - patch
      - watch
  - apiGroups:
      - core.openstack.org
    resources:
      - openstackcontrolplanes/status
      - openstackversions/status
    verbs:
      - patch
  - apiGroups:
      - core.openstack.org
    resources:
      - openstackcontrolplanes/finalizers
      - openstackversions/finalizers
    verbs:
      - update
  - apiGroups:
      - keystone.openstack.org
    resources:
      - keystoneapis
    verbs:
      - get
      - list
  - apiGroups:
      - operator.openshift.io
    resources:
      - imagecontentsourcepolicies
    verbs:
      - get
      - list
  - apiGroups:
      - rabbitmq.com
    resources:
      - rabbitmqclusters
    verbs:
      - delete
      - get
      - list
      - patch
  - apiGroups:
      - rabbitmq.com
    resources:
      - rabbitmqclusters/status
    verbs:
      - patch
  - apiGroups:
      - rabbitmq.openstack.org
    resources:
      - rabbitmqs
    verbs:
      - create
      - delete
      - get
      - list
      - patch
  - apiGroups:
      - rabbitmq.openstack.org
    resources:
      - rabbitmqs/finalizers
    verbs:
      - update
  - apiGroups:
      - rbac.authorization.k8s.io
    resources:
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
      - rolebindings/finalizers
      - roles/finalizers
    verbs:
      - update
  - apiGroups:
      - security.openshift.io
    resources:
      - securitycontextconstraints
    resourceNames:
      - anyuid
    verbs:
      - use
  - apiGroups:
      - telemetry.openstack.org
    resources:
      - metricstorages
    verbs:
      - get
      - list
  - apiGroups:
      - topology.openstack.org
    resources:
      - topologies
    verbs:
      - get
      - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: evenkeel-openstack:worker
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: worker
    app.kubernetes.io/instance: evenkeel-openstack
    app.kubernetes.io/managed-by: evenkeel
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: evenkeel-openstack:worker
subjects:
  - kind: ServiceAccount
    name: evenkeel-worker
    namespace: evenkeel-openstack
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: evenkeel-openstack:worker
  namespace: evenkeel-openstack
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: worker
    app.kubernetes.io/instance: evenkeel-openstack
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
  name: evenkeel-openstack:worker
  namespace: evenkeel-openstack
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: worker
    app.kubernetes.io/instance: evenkeel-openstack
    app.kubernetes.io/managed-by: evenkeel
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: evenkeel-openstack:worker
subjects:
  - kind: ServiceAccount
    name: evenkeel-worker
    namespace: evenkeel-openstack
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: evenkeel-gateway
  namespace: evenkeel-openstack
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: gateway
    app.kubernetes.io/instance: evenkeel-openstack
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
  namespace: evenkeel-openstack
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: worker
    app.kubernetes.io/instance: evenkeel-openstack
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
  namespace: evenkeel-openstack
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: valkey
    app.kubernetes.io/instance: evenkeel-openstack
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
  namespace: evenkeel-openstack
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: gateway
    app.kubernetes.io/instance: evenkeel-openstack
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
  namespace: evenkeel-openstack
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: worker
    app.kubernetes.io/instance: evenkeel-openstack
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
  namespace: evenkeel-openstack
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: valkey
    app.kubernetes.io/instance: evenkeel-openstack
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
  namespace: evenkeel-openstack
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: valkey
    app.kubernetes.io/instance: evenkeel-openstack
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
        app.kubernetes.io/instance: evenkeel-openstack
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
  namespace: evenkeel-openstack
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: gateway
    app.kubernetes.io/instance: evenkeel-openstack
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
        app.kubernetes.io/instance: evenkeel-openstack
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
            - openstack
            - "--host=::"
            - --port=8080
            - --webhook-service=$(EVENKEEL_NAMESPACE)/evenkeel-gateway
            - --webhook-name=evenkeel-gateway.evenkeel-openstack.webhooks.evenkeel.dev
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
  namespace: evenkeel-openstack
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: gateway
    app.kubernetes.io/instance: evenkeel-openstack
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
  namespace: evenkeel-openstack
  labels:
    app.kubernetes.io/name: evenkeel
    app.kubernetes.io/component: worker
    app.kubernetes.io/instance: evenkeel-openstack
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
        app.kubernetes.io/instance: evenkeel-openstack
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
            - openstack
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
  name: evenkeel-gateway.evenkeel-openstack.webhooks.evenkeel.dev
  labels:
    app.kubernetes.io/instance: evenkeel-openstack
    app.kubernetes.io/managed-by: evenkeel
  annotations:
    admissions.enforcer/disabled: "true"
    evenkeel.dev/rules: _SJDhghHuZoB
webhooks:
  - name: mutate.openstackcontrolplane.evenkeel.dev
    clientConfig:
      service:
        namespace: evenkeel-openstack
        name: evenkeel-gateway
        port: 443
        path: /mutate-core-openstack-org-v1beta1-openstackcontrolplane
    rules:
      - apiGroups:
          - core.openstack.org
        apiVersions:
          - v1beta1
        resources:
          - openstackcontrolplanes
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
            - evenkeel-openstack
    objectSelector: {}
    failurePolicy: Fail
    timeoutSeconds: 10
    sideEffects: NoneOnDryRun
    admissionReviewVersions:
      - v1
  - name: home.mutate.openstackcontrolplane.evenkeel.dev
    clientConfig:
      service:
        namespace: evenkeel-openstack
        name: evenkeel-gateway
        port: 443
        path: /mutate-core-openstack-org-v1beta1-openstackcontrolplane
    rules:
      - apiGroups:
          - core.openstack.org
        apiVersions:
          - v1beta1
        resources:
          - openstackcontrolplanes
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
        kubernetes.io/metadata.name: evenkeel-openstack
    objectSelector: {}
    failurePolicy: Ignore
    timeoutSeconds: 10
    sideEffects: NoneOnDryRun
    admissionReviewVersions:
      - v1
  - name: mutate.openstackversion.evenkeel.dev
    clientConfig:
      service:
        namespace: evenkeel-openstack
        name: evenkeel-gateway
        port: 443
        path: /mutate-core-openstack-org-v1beta1-openstackversion
    rules:
      - apiGroups:
          - core.openstack.org
        apiVersions:
          - v1beta1
        resources:
          - openstackversions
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
            - evenkeel-openstack
    objectSelector: {}
    failurePolicy: Fail
    timeoutSeconds: 10
    sideEffects: NoneOnDryRun
    admissionReviewVersions:
      - v1
  - name: home.mutate.openstackversion.evenkeel.dev
    clientConfig:
      service:
        namespace: evenkeel-openstack
        name: evenkeel-gateway
        port: 443
        path: /mutate-core-openstack-org-v1beta1-openstackversion
    rules:
      - apiGroups:
          - core.openstack.org
        apiVersions:
          - v1beta1
        resources:
          - openstackversions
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
        kubernetes.io/metadata.name: evenkeel-openstack
    objectSelector: {}
    failurePolicy: Ignore
    timeoutSeconds: 10
    sideEffects: NoneOnDryRun
    admissionReviewVersions:
      - v1
  - name: mutate.openstackclient.evenkeel.dev
    clientConfig:
      service:
        namespace: evenkeel-openstack
        name: evenkeel-gateway
        port: 443
        path: /mutate-client-openstack-org-v1beta1-openstackclient
    rules:
      - apiGroups:
          - client.openstack.org
        apiVersions:
          - v1beta1
        resources:
          - openstackclients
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
            - evenkeel-openstack
    objectSelector: {}
    failurePolicy: Fail
    timeoutSeconds: 10
    sideEffects: NoneOnDryRun
    admissionReviewVersions:
      - v1
  - name: home.mutate.openstackclient.evenkeel.dev
    clientConfig:
      service:
        namespace: evenkeel-openstack
        name: evenkeel-gateway
        port: 443
        path: /mutate-client-openstack-org-v1beta1-openstackclient
    rules:
      - apiGroups:
          - client.openstack.org
        apiVersions:
          - v1beta1
        resources:
          - openstackclients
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
        kubernetes.io/metadata.name: evenkeel-openstack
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
  name: evenkeel-gateway.evenkeel-openstack.webhooks.evenkeel.dev
  labels:
    app.kubernetes.io/instance: evenkeel-openstack
    app.kubernetes.io/managed-by: evenkeel
  annotations:
    admissions.enforcer/disabled: "true"
    evenkeel.dev/rules: jPumDbWVT2Jx
webhooks:
  - name: validate.openstackcontrolplane.evenkeel.dev
    clientConfig:
      service:
        namespace: evenkeel-openstack
        name: evenkeel-gateway
        port: 443
        path: /validate-core-openstack-org-v1beta1-openstackcontrolplane
    rules:
      - apiGroups:
          - core.openstack.org
        apiVersions:
          - v1beta1
        resources:
          - openstackcontrolplanes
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
            - evenkeel-openstack
    objectSelector: {}
    failurePolicy: Fail
    timeoutSeconds: 10
    sideEffects: NoneOnDryRun
    admissionReviewVersions:
      - v1
  - name: home.validate.openstackcontrolplane.evenkeel.dev
    clientConfig:
      service:
        namespace: evenkeel-openstack
        name: evenkeel-gateway
        port: 443
        path: /validate-core-openstack-org-v1beta1-openstackcontrolplane
    rules:
      - apiGroups:
          - core.openstack.org
        apiVersions:
          - v1beta1
        resources:
          - openstackcontrolplanes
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
        kubernetes.io/metadata.name: evenkeel-openstack
    objectSelector: {}
    failurePolicy: Ignore
    timeoutSeconds: 10
    sideEffects: NoneOnDryRun
    admissionReviewVersions:
      - v1
  - name: validate.openstackversion.evenkeel.dev
    clientConfig:
      service:
        namespace: evenkeel-openstack
        name: evenkeel-gateway
        port: 443
        path: /validate-core-openstack-org-v1beta1-openstackversion
    rules:
      - apiGroups:
          - core.openstack.org
        apiVersions:
          - v1beta1
        resources:
          - openstackversions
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
            - evenkeel-openstack
    objectSelector: {}
    failurePolicy: Fail
    timeoutSeconds: 10
    sideEffects: NoneOnDryRun
    admissionReviewVersions:
      - v1
  - name: home.validate.openstackversion.evenkeel.dev
    clientConfig:
      service:
        namespace: evenkeel-openstack
        name: evenkeel-gateway
        port: 443
        path: /validate-core-openstack-org-v1beta1-openstackversion
    rules:
      - apiGroups:
          - core.openstack.org
        apiVersions:
          - v1beta1
        resources:
          - openstackversions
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
        kubernetes.io/metadata.name: evenkeel-openstack
    objectSelector: {}
    failurePolicy: Ignore
    timeoutSeconds: 10
    sideEffects: NoneOnDryRun
    admissionReviewVersions:
      - v1
  - name: validate.openstackclient.evenkeel.dev
    clientConfig:
      service:
        namespace: evenkeel-openstack
        name: evenkeel-gateway
        port: 443
        path: /validate-client-openstack-org-v1beta1-openstackclient
    rules:
      - apiGroups:
          - client.openstack.org
        apiVersions:
          - v1beta1
        resources:
          - openstackclients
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
            - evenkeel-openstack
    objectSelector: {}
    failurePolicy: Fail
    timeoutSeconds: 10
    sideEffects: NoneOnDryRun
    admissionReviewVersions:
      - v1
  - name: home.validate.openstackclient.evenkeel.dev
    clientConfig:
      service:
        namespace: evenkeel-openstack
        name: evenkeel-gateway
        port: 443
        path: /validate-client-openstack-org-v1beta1-openstackclient
    rules:
      - apiGroups:
          - client.openstack.org
        apiVersions:
          - v1beta1
        resources:
          - openstackclients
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
        kubernetes.io/metadata.name: evenkeel-openstack
    objectSelector: {}
    failurePolicy: Ignore
    timeoutSeconds: 10
    sideEffects: NoneOnDryRun
    admissionReviewVersions:
      - v1
