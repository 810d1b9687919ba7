rule_files: [../../../deploy/prometheus/rules/*.yml]
evaluation_interval: 1m
group_eval_order: [gate-budgets, gate-recording, gate-serving]
tests:
  - name: One replica is enough, and a worker is not
    interval: 1m
    input_series:
      - {series: 'up{job="gate",instance="a"}', values: 0x40}
      - {series: 'up{job="gate",instance="b"}', values: 1x9 0x10 1x20}
      - {series: 'up{job="gate-worker",instance="c"}', values: 1x40}
    alert_rule_test:
      - {alertname: GateDown, eval_time: 5m, exp_alerts: []}
      - alertname: GateDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations:
              summary: "No replica of the gate can be scraped."
              runbook_url: docs/runbook.md#gatedown
      - {alertname: GateDown, eval_time: 30m, exp_alerts: []}

  - name: Other jobs are not ours
    interval: 1m
    input_series:
      - {series: 'up{job="gate-worker",instance="a"}', values: 0x10 1x20}
      - {series: 'up{job="other",instance="b"}', values: 0x30}
    alert_rule_test:
      - {alertname: GateReplicaDown, eval_time: 3m, exp_alerts: []}
      - alertname: GateReplicaDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: ticket, job: gate-worker, instance: a}
            exp_annotations:
              summary: "a cannot be scraped."
              runbook_url: docs/runbook.md#gatereplicadown
      - {alertname: GateReplicaDown, eval_time: 15m, exp_alerts: []}

  - name: Callers' mistakes do not count
    interval: 1m
    input_series:
      - {series: 'gate_stage_duration_seconds_count{stage="total",traffic="inline"}', values: 0+60x60}
      - {series: 'gate_shadow_accepted_total', values: 0+30x60}
      - {series: 'gate_request_errors_total{code="store_unavailable"}', values: 0+10x20 200x40}
      - {series: 'gate_request_errors_total{code="invalid_json"}', values: 0+50x60}
    alert_rule_test:
      - alertname: GateRequestsFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations:
              summary: "10% of requests end in a server error."
              runbook_url: docs/runbook.md#gaterequestsfailing
      - {alertname: GateRequestsFailing, eval_time: 35m, exp_alerts: []}

  - name: Replicas are added up
    interval: 1m
    input_series:
      - {series: 'gate_stage_duration_seconds_count{stage="total",traffic="inline"}', values: 0+60x60}
      - {series: 'gate_shadow_accepted_total', values: 0+30x60}
      - {series: 'gate_requests_shed_total{cause="cpu",instance="a"}', values: 0+5x20 100x40}
      - {series: 'gate_requests_shed_total{cause="cpu",instance="b"}', values: 0+5x20 100x40}
    alert_rule_test:
      - alertname: GateShedding
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations:
              summary: "10% of requests are shed."
              runbook_url: docs/runbook.md#gateshedding
      - {alertname: GateShedding, eval_time: 35m, exp_alerts: []}
