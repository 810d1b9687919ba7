rule_files: [../../../deploy/prometheus/rules/*.yml]
evaluation_interval: 1m
group_eval_order: [gate-budgets, gate-recording, gate-judge]
tests:
  - name: One call in ten takes between 500 and 750 ms, and then none does
    interval: 1m
    input_series:
      - series: 'gate_stage_duration_seconds_bucket{stage="judge",traffic="inline",le="0.5"}'
        values: 0+90x20 1900+100x19
      - series: 'gate_stage_duration_seconds_bucket{stage="judge",traffic="inline",le="0.75"}'
        values: 0+100x40
      - series: 'gate_stage_duration_seconds_bucket{stage="judge",traffic="inline",le="+Inf"}'
        values: 0+100x40
      - {series: 'gate_stage_duration_seconds_bucket{stage="verify",traffic="inline",le="0.5"}', values: 0x40}
      - series: 'gate_stage_duration_seconds_bucket{stage="verify",traffic="inline",le="0.75"}'
        values: 0+100x40
      - series: 'gate_stage_duration_seconds_bucket{stage="verify",traffic="inline",le="+Inf"}'
        values: 0+100x40
    alert_rule_test:
      - alertname: GateJudgeSlow
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: ticket, stage: judge, traffic: inline}
            exp_annotations:
              summary: "The judge's p95 on inline traffic is 625ms, over its budget."
              runbook_url: docs/runbook.md#gatejudgeslow
      - {alertname: GateJudgeSlow, eval_time: 35m, exp_alerts: []}

  - name: An idle judge is not failing
    interval: 1m
    input_series:
      - {series: 'gate_judge_outcomes_total{outcome="ok",traffic="inline"}', values: 0+90x60}
      - {series: 'gate_judge_outcomes_total{outcome="unreachable",traffic="inline"}', values: 0+10x20 200x40}
      - {series: 'gate_judge_outcomes_total{outcome="invalid",traffic="shadow"}', values: 0x60}
    alert_rule_test:
      - alertname: GateJudgeFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: ticket, traffic: inline}
            exp_annotations:
              summary: "10% of judge reviews of inline traffic fail."
              runbook_url: docs/runbook.md#gatejudgefailing
      - {alertname: GateJudgeFailing, eval_time: 35m, exp_alerts: []}
