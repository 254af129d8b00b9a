# For "promtool test rules".
rule_files: [../../../deploy/monitoring/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a healthy install, scaled to zero, beside a slow operator of another kind
    interval: 1m
    input_series:
      - { series: 'evenkeel_redis_up{job="e",instance="a"}', values: 1+0x30 }
      - { series: 'evenkeel_watch_up{job="e",instance="a",watch="Zone"}', values: 1+0x30 }
      - { series: 'evenkeel_watch_up{job="e",instance="b",watch="Zone"}', values: 0+0x30 }
      - { series: 'evenkeel_demand{job="e",instance="a",controller="zone"}', values: 0+0x30 }
      - { series: 'evenkeel_workers{job="e",instance="a",controller="zone"}', values: 0+0x30 }
      - { series: 'controller_runtime_reconcile_timeouts_total{job="other",instance="c"}', values: 0+1x30 }
      - { series: 'workqueue_queue_duration_seconds_bucket{job="other",instance="c",le="300"}', values: 0+9x30 }
      - { series: 'workqueue_queue_duration_seconds_bucket{job="other",instance="c",le="+Inf"}', values: 0+9x30 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 30m, exp_samples: [] }

  - name: everything is wrong, as two gateways both report
    interval: 1m
    input_series:
      - { series: 'evenkeel_redis_up{job="e",instance="a"}', values: 0+0x780 }
      - { series: 'evenkeel_watch_up{job="e",instance="a",watch="Zone"}', values: 0+0x780 }
      - { series: 'evenkeel_demand{job="e",instance="a",controller="zone"}', values: 4+0x780 }
      - { series: 'evenkeel_workers{job="e",instance="a",controller="zone"}', values: 0+0x780 }
      - { series: 'evenkeel_failing_objects{job="e",instance="a",controller="zone"}', values: 3+0x780 }
      - { series: 'evenkeel_failing_objects{job="e",instance="b",controller="zone"}', values: 3+0x780 }
      - { series: 'evenkeel_controller_paused{job="e",instance="a",controller="zone"}', values: 0+0x780 }
      - { series: 'evenkeel_paused_objects{job="e",instance="a",controller="zone"}', values: 1+0x780 }
      - { series: 'controller_runtime_reconcile_timeouts_total{job="e",instance="a"}', values: 0+1x780 }
      - { series: 'workqueue_queue_duration_seconds_bucket{job="e",instance="a",le="300"}', values: 0+9x780 }
      - { series: 'workqueue_queue_duration_seconds_bucket{job="e",instance="a",le="+Inf"}', values: 0+9x780 }
    alert_rule_test:
      - alertname: EvenkeelObjectsFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: { job: e, controller: zone, severity: warning }
            exp_annotations: { summary: Controller zone has 3 failing objects. }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 13h
        exp_samples:
          - { labels: '{alertname="EvenkeelRedisUnusable"}', value: 1 }
          - { labels: '{alertname="EvenkeelWatchDown"}', value: 1 }
          - { labels: '{alertname="EvenkeelNoWorkers"}', value: 1 }
          - { labels: '{alertname="EvenkeelObjectsFailing"}', value: 1 }
          - { labels: '{alertname="EvenkeelQueueSlow"}', value: 1 }
          - { labels: '{alertname="EvenkeelRunsTimingOut"}', value: 1 }
          - { labels: '{alertname="EvenkeelPausedForLong"}', value: 1 }

  - name: only workers are scraped
    interval: 1m
    input_series:
      - { series: 'evenkeel_redis_up{job="e",instance="a"}', values: 1+0x10 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - { labels: '{alertname="EvenkeelNoGateway"}', value: 1 }
