# Valkey, a gateway and workers. docs/install.md has the details.
#
#   EVENKEEL_KUBECONFIG=~/.kube/config docker compose up --scale worker=3    against your cluster
#   docker compose --profile cluster up --scale worker=3                     against a throwaway one
name: evenkeel

x-role: &role
  build: .
  entrypoint: [node, --env-file=/state/redis.env, /app/dist/evenkeel.js]
  environment:
    KUBECONFIG: /state/given.kubeconfig:/state/cluster/kubeconfig
    EVENKEEL_TOKEN: ${EVENKEEL_TOKEN:-}
  env_file:
    - { path: .evenkeel/compose.env, required: false }
  volumes: [state:/state:ro]
  depends_on: [valkey]
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  stop_grace_period: 30s
  # The throwaway cluster's files may come a moment after the first start.
  restart: unless-stopped

x-cluster: &cluster
  profiles: [cluster]
  user: 1000:1000
  volumes: [state:/state]
  restart: on-failure

services:
  setup:
    build: .
    # Your kubeconfig may be readable only by you.
    user: root
    entrypoint: [node, /setup.mjs, shared, /state, /given.kubeconfig]
    network_mode: none
    volumes:
      - state:/state
      - ./deploy/compose/setup.mjs:/setup.mjs:ro
      - type: bind
        source: ${EVENKEEL_KUBECONFIG:-/dev/null}
        target: /given.kubeconfig
        read_only: true
        bind: { create_host_path: false }

  valkey:
    image: docker.io/valkey/valkey:9.1.0-alpine
    user: 1000:1000
    entrypoint: [valkey-server, /state/valkey.conf]
    volumes: [state:/state:ro]
    depends_on:
      setup: { condition: service_completed_successfully }
    restart: unless-stopped

  gateway:
    <<: *role
    command: 'gateway ${EVENKEEL_CONTROLLERS:-designate} --host=::'
    ports: ['127.0.0.1:8080:8080']

  worker:
    <<: *role
    command: worker ${EVENKEEL_CONTROLLERS:-designate}

  cluster-setup:
    <<: *cluster
    build: .
    entrypoint: [node, /setup.mjs, cluster, /state/cluster, /app/dist/evenkeel.js]
    command: ${EVENKEEL_CONTROLLERS:-designate}
    network_mode: none
    volumes:
      - state:/state
      - ./deploy/compose/setup.mjs:/setup.mjs:ro
    depends_on:
      setup: { condition: service_completed_successfully }
    restart: 'no'

  etcd:
    <<: *cluster
    image: registry.k8s.io/etcd:3.6.4-0
    entrypoint:
      - etcd
      - --data-dir=/state/cluster/etcd
      - --listen-client-urls=http://0.0.0.0:2379
      - --advertise-client-urls=http://etcd:2379
      - --listen-peer-urls=http://127.0.0.1:2380
    networks: [etcd]
    depends_on:
      cluster-setup: { condition: service_completed_successfully }

  # The certificate that the API server makes for itself is valid for this name.
  kubernetes:
    <<: *cluster
    image: registry.k8s.io/kube-apiserver:v1.34.3
    entrypoint:
      - kube-apiserver
      - --etcd-servers=http://etcd:2379
      - --secure-port=6443
      - --cert-dir=/state/cluster
      - --token-auth-file=/state/cluster/tokens.csv
      - --authorization-mode=RBAC
      - --service-account-issuer=https://kubernetes.default.svc
      - --service-account-key-file=/state/cluster/accounts.key
      - --service-account-signing-key-file=/state/cluster/accounts.key
      - --service-cluster-ip-range=10.96.0.0/16
      - --enable-aggregator-routing
    networks: [default, etcd]
    depends_on: [etcd]

  controller-manager:
    <<: *cluster
    image: registry.k8s.io/kube-controller-manager:v1.34.3
    entrypoint:
      - kube-controller-manager
      - --kubeconfig=/state/cluster/kubeconfig
      - --controllers=garbagecollector,namespace,serviceaccount
      - --leader-elect=false
      - --secure-port=0
    depends_on: [kubernetes]

  # Installs the CRDs. For other commands: docker compose run --rm kubectl get zones
  kubectl:
    <<: *cluster
    image: registry.k8s.io/kubectl:v1.34.3
    entrypoint: [kubectl, --kubeconfig=/state/cluster/kubeconfig, --cache-dir=/state/cluster/cache]
    command: [apply, --server-side, --filename=/state/cluster/crds.yaml]
    depends_on: [kubernetes]

networks:
  etcd:
    internal: true

volumes:
  state:
