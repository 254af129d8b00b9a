# Written by "npm run manifests". Change it with a kustomize overlay, not here.
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: evenkeel-prometheus
spec:
  jobLabel: app.kubernetes.io/instance
  selector:
    matchLabels:
      app.kubernetes.io/name: evenkeel
  endpoints:
    - port: http
      interval: 30s
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: evenkeel-prometheus
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: evenkeel
  policyTypes:
    - Ingress
  ingress:
    - from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: monitoring
      ports:
        - protocol: TCP
          port: 8080
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: evenkeel-prometheus
spec:
  groups:
    - name: evenkeel
      rules:
        - alert: EvenkeelNoGateway
          expr: absent(evenkeel_watch_up)
          for: 5m
          labels:
            severity: critical
          annotations:
            summary: No gateway is being scraped, so changes may be going unseen.
        - alert: EvenkeelRedisUnusable
          expr: evenkeel_redis_up == 0
          for: 2m
          labels:
            severity: critical
          annotations:
            summary: "{{ $labels.instance }} cannot use Redis."
        - alert: EvenkeelWatchDown
          expr: max without (instance, pod) (evenkeel_watch_up) == 0
          for: 5m
          labels:
            severity: critical
          annotations:
            summary: No gateway is watching {{ $labels.watch }}.
        - alert: EvenkeelNoWorkers
          expr: max without (instance, pod) (evenkeel_demand) > 0 and max without (instance, pod) (evenkeel_workers) == 0
          for: 5m
          labels:
            severity: critical
          annotations:
            summary: Controller {{ $labels.controller }} has work that is due, and no worker.
        - alert: EvenkeelObjectsFailing
          expr: max without (instance, pod) (evenkeel_failing_objects) > 0
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: Controller {{ $labels.controller }} has {{ $value }} failing objects.
        - alert: EvenkeelQueueSlow
          expr: |
            histogram_quantile(0.95, sum without (instance, pod) (
              rate(workqueue_queue_duration_seconds_bucket[5m]) and on (job, instance) evenkeel_redis_up
            )) > 60
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: Runs of controller {{ $labels.controller }} wait over a minute to start.
        - alert: EvenkeelRunsTimingOut
          expr: |
            sum without (instance, pod) (
              increase(controller_runtime_reconcile_timeouts_total[15m]) and on (job, instance) evenkeel_redis_up
            ) > 0
          labels:
            severity: warning
          annotations:
            summary: Runs of controller {{ $labels.controller }} are reaching their timeout.
        - alert: EvenkeelPausedForLong
          expr: max without (instance, pod) (evenkeel_controller_paused + evenkeel_paused_objects) > 0
          for: 12h
          labels:
            severity: info
          annotations:
            summary: Controller {{ $labels.controller }}, or some of its objects, has been paused for 12 hours.
