rule_files: [../../../deploy/prometheus/rules/*.yml]
evaluation_interval: 1m
group_eval_order: [gate-budgets, gate-recording, gate-queues]
tests:
  - name: Replicas are not added up
    interval: 1m
    input_series:
      - {series: 'gate_review_oldest_age_seconds{lane="hold",instance="a"}', values: 18000x15 10000x15}
      - {series: 'gate_review_oldest_age_seconds{lane="hold",instance="b"}', values: 18000x15 10000x15}
    alert_rule_test:
      - alertname: GateReviewBacklogOld
        eval_time: 13m
        exp_alerts:
          - exp_labels: {severity: ticket, lane: hold}
            exp_annotations:
              summary: "The oldest item in the hold lane has waited 5h 0m 0s."
              runbook_url: docs/runbook.md#gatereviewbacklogold
      - {alertname: GateReviewBacklogOld, eval_time: 30m, exp_alerts: []}

  - name: One is enough
    interval: 1m
    input_series:
      - {series: 'gate_review_refused_total{lane="hold"}', values: 0x4 1x30}
    alert_rule_test:
      - {alertname: GateReviewLaneFull, eval_time: 3m, exp_alerts: []}
      - alertname: GateReviewLaneFull
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: ticket, lane: hold}
            exp_annotations:
              summary: "The hold lane is full, so answers are rejected unseen."
              runbook_url: docs/runbook.md#gatereviewlanefull
      - {alertname: GateReviewLaneFull, eval_time: 25m, exp_alerts: []}

  - name: Retries are fine while events get through
    interval: 1m
    input_series:
      - {series: 'gate_webhook_deliveries_total{outcome="retried"}', values: 0+1x40}
      - {series: 'gate_webhook_deliveries_total{outcome="delivered"}', values: 0x15 1+1x24}
    alert_rule_test:
      - alertname: GateWebhooksFailing
        eval_time: 14m
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations:
              summary: "Webhook events are not reaching their receiver."
              runbook_url: docs/runbook.md#gatewebhooksfailing
      - {alertname: GateWebhooksFailing, eval_time: 35m, exp_alerts: []}

  - name: Sampling is no fault
    interval: 1m
    input_series:
      - {series: 'gate_shadow_dropped_total{cause="full"}', values: 0x4 1x30}
      - {series: 'gate_shadow_dropped_total{cause="sampled_out"}', values: 0+50x35}
    alert_rule_test:
      - {alertname: GateShadowDropping, eval_time: 3m, exp_alerts: []}
      - alertname: GateShadowDropping
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: ticket, cause: full}
            exp_annotations:
              summary: "Shadow requests are being dropped: full."
              runbook_url: docs/runbook.md#gateshadowdropping
      - {alertname: GateShadowDropping, eval_time: 25m, exp_alerts: []}

  - name: Replicas are not added up
    interval: 1m
    input_series:
      - {series: 'gate_shadow_lag_seconds{instance="a"}', values: 1200x15 600x15}
      - {series: 'gate_shadow_lag_seconds{instance="b"}', values: 1200x15 600x15}
    alert_rule_test:
      - alertname: GateShadowLagging
        eval_time: 13m
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations:
              summary: "The oldest shadow request has waited 20m 0s."
              runbook_url: docs/runbook.md#gateshadowlagging
      - {alertname: GateShadowLagging, eval_time: 30m, exp_alerts: []}

  - name: Replicas are not added up
    interval: 1m
    input_series:
      - {series: 'gate_shadow_set_aside_length{instance="a"}', values: 3x20 0x10}
      - {series: 'gate_shadow_set_aside_length{instance="b"}', values: 3x20 0x10}
    alert_rule_test:
      - alertname: GateShadowSetAside
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations:
              summary: "3 shadow requests kept failing, and are set aside."
              runbook_url: docs/runbook.md#gateshadowsetaside
      - {alertname: GateShadowSetAside, eval_time: 25m, exp_alerts: []}
