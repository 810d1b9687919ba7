# Limits are in budgets.yml. A page needs a person now, and a ticket can wait for working hours.
# No shadow decision raises a page.
groups:
  - name: gate-serving
    rules:
      - alert: GateDown
        expr: absent(up{job="gate"} == 1)
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "No replica of the gate can be scraped."
          runbook_url: docs/runbook.md#gatedown
      - alert: GateReplicaDown
        expr: up{job=~"gate|gate-worker"} == 0
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped."
          runbook_url: docs/runbook.md#gatereplicadown
      - alert: GateRequestsFailing
        expr: |
          gate:requests_failed:rate5m / (gate:requests_failed:rate5m + gate:requests_served:rate5m)
            > scalar(gate:budget:request_failure_ratio)
        for: 3m
        labels: {severity: page}
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests end in a server error."
          runbook_url: docs/runbook.md#gaterequestsfailing
      - alert: GateShedding
        expr: |
          gate:requests_shed:rate5m / (gate:requests_shed:rate5m + gate:requests_served:rate5m)
            > scalar(gate:budget:request_failure_ratio)
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests are shed."
          runbook_url: docs/runbook.md#gateshedding

  - name: gate-decisions
    rules:
      - alert: GateFalseReleaseRateHigh
        expr: |
          gate:false_release:rate{mode="enforce"} > on (policy) group_left gate:false_release:target
            and gate:false_release:labelled >= scalar(gate:budget:least_labels)
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: "Policy {{ $labels.policy }} has a false-release rate of {{ $value | humanizePercentage }}, over its target."
          runbook_url: docs/runbook.md#gatefalsereleaseratehigh
      - alert: GateFalseReleaseRateSurelyHigh
        expr: gate:false_release:lower{mode="enforce"} > on (policy) group_left gate:false_release:target
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "Policy {{ $labels.policy }} has a false-release rate of at least {{ $value | humanizePercentage }}, over its target."
          runbook_url: docs/runbook.md#gatefalsereleaseratesurelyhigh
      - alert: GateEscalationsJumped
        expr: |
          sum by (policy) (increase(gate_decisions_total{mode="enforce", decision="escalate"}[15m]))
            / sum by (policy) (increase(gate_decisions_total{mode="enforce"}[15m]))
          > scalar(gate:budget:escalation_factor)
            * sum by (policy) (increase(gate_decisions_total{mode="enforce", decision="escalate"}[1d] offset 30m))
            / sum by (policy) (increase(gate_decisions_total{mode="enforce"}[1d] offset 30m))
          and sum by (policy) (increase(gate_decisions_total{mode="enforce", decision="escalate"}[15m]))
            >= scalar(gate:budget:least_withheld)
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "Policy {{ $labels.policy }} escalates {{ $value | humanizePercentage }} of answers, far more than usual."
          runbook_url: docs/runbook.md#gateescalationsjumped
      - alert: GateNothingWithheld
        expr: |
          sum by (policy, mode) (increase(gate_decisions_total{decision="release"}[6h]))
            >= scalar(gate:budget:unbroken_releases)
          unless sum by (policy, mode) (increase(gate_decisions_total{decision!="release"}[6h])) > 0
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: "Policy {{ $labels.policy }} ({{ $labels.mode }}) has withheld nothing in six hours. It may be miswired."
          runbook_url: docs/runbook.md#gatenothingwithheld
      - alert: GateNearlyAllWithheld
        expr: |
          sum by (policy) (increase(gate_decisions_total{mode="enforce", decision!="release"}[15m]))
            / sum by (policy) (increase(gate_decisions_total{mode="enforce"}[15m]))
            > scalar(gate:budget:withheld_ratio)
          and sum by (policy) (increase(gate_decisions_total{mode="enforce", decision!="release"}[15m]))
            >= scalar(gate:budget:least_withheld)
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "Policy {{ $labels.policy }} withholds {{ $value | humanizePercentage }} of answers."
          runbook_url: docs/runbook.md#gatenearlyallwithheld
      - alert: GateAnswersUnchecked
        expr: |
          sum(rate(gate_reasons_total{mode="enforce", reason=~"judge_failed|verifier_failed"}[5m]))
            / sum(gate:decisions:rate5m{mode="enforce"}) > scalar(gate:budget:check_failure_ratio)
        for: 3m
        labels: {severity: page}
        annotations:
          summary: "{{ $value | humanizePercentage }} of answers are blocked because they could not be checked."
          runbook_url: docs/runbook.md#gateanswersunchecked
      - alert: GateCertificateVoid
        expr: max by (policy) (gate_certificate_void) == 1
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: "The certificate of policy {{ $labels.policy }} is void: its scorer has changed."
          runbook_url: docs/runbook.md#gatecertificatevoid
      - alert: GateScoresDrifted
        expr: max by (policy) (gate_score_drift) == 1
        for: 30m
        labels: {severity: ticket}
        annotations:
          summary: "The scores of policy {{ $labels.policy }} have moved since it was certified."
          runbook_url: docs/runbook.md#gatescoresdrifted

  - name: gate-judge
    rules:
      - alert: GateJudgeSlow
        expr: gate:stage_duration_seconds:p95_5m{stage="judge"} > scalar(gate:budget:judge_p95_seconds)
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "The judge's p95 on {{ $labels.traffic }} traffic is {{ $value | humanizeDuration }}, over its budget."
          runbook_url: docs/runbook.md#gatejudgeslow
      - alert: GateJudgeFailing
        expr: gate:judge_failures:ratio5m > scalar(gate:budget:check_failure_ratio)
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: "{{ $value | humanizePercentage }} of judge reviews of {{ $labels.traffic }} traffic fail."
          runbook_url: docs/runbook.md#gatejudgefailing

  - name: gate-queues
    rules:
      - alert: GateReviewBacklogOld
        expr: max by (lane) (gate_review_oldest_age_seconds) > scalar(gate:budget:review_age_seconds)
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "The oldest item in the {{ $labels.lane }} lane has waited {{ $value | humanizeDuration }}."
          runbook_url: docs/runbook.md#gatereviewbacklogold
      - alert: GateReviewLaneFull
        expr: sum by (lane) (increase(gate_review_refused_total[15m])) > 0
        labels: {severity: ticket}
        annotations:
          summary: "The {{ $labels.lane }} lane is full, so answers are rejected unseen."
          runbook_url: docs/runbook.md#gatereviewlanefull
      - alert: GateWebhooksFailing
        expr: |
          sum(increase(gate_webhook_deliveries_total{outcome="retried"}[15m])) > 0
            unless sum(increase(gate_webhook_deliveries_total{outcome="delivered"}[15m])) > 0
          or sum(increase(gate_webhook_deliveries_total{outcome="given_up"}[15m])) > 0
          or sum(increase(gate_webhook_dropped_total[15m])) > 0
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "Webhook events are not reaching their receiver."
          runbook_url: docs/runbook.md#gatewebhooksfailing
      - alert: GateShadowDropping
        expr: sum by (cause) (increase(gate_shadow_dropped_total{cause!="sampled_out"}[15m])) > 0
        labels: {severity: ticket}
        annotations:
          summary: "Shadow requests are being dropped: {{ $labels.cause }}."
          runbook_url: docs/runbook.md#gateshadowdropping
      - alert: GateShadowLagging
        expr: max(gate_shadow_lag_seconds) > scalar(gate:budget:shadow_lag_seconds)
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "The oldest shadow request has waited {{ $value | humanizeDuration }}."
          runbook_url: docs/runbook.md#gateshadowlagging
      - alert: GateShadowSetAside
        expr: max(gate_shadow_set_aside_length) > 0
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: "{{ $value }} shadow requests kept failing, and are set aside."
          runbook_url: docs/runbook.md#gateshadowsetaside

  - name: gate-store
    rules:
      - alert: GateRedisAway
        expr: count(gate_redis_up == 0)
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "Redis does not answer {{ $value }} of the gate's processes."
          runbook_url: docs/runbook.md#gateredisaway
      - alert: GateRedisRefusesWrites
        expr: count(gate_redis_writable == 0 and gate_redis_up == 1)
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "Redis answers, but is full or read-only."
          runbook_url: docs/runbook.md#gateredisrefuseswrites
      - alert: GateRedisNearlyFull
        expr: gate:redis_memory:ratio > scalar(gate:budget:redis_memory_ratio)
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "Redis has used {{ $value | humanizePercentage }} of its maxmemory."
          runbook_url: docs/runbook.md#gateredisnearlyfull
      - alert: GateSpoolGrowing
        expr: gate_spool_oldest_age_seconds > scalar(gate:budget:spool_age_seconds)
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: "Decisions have waited {{ $value | humanizeDuration }} in the spool of {{ $labels.instance }}."
          runbook_url: docs/runbook.md#gatespoolgrowing
      - alert: GateSpoolNearlyFull
        expr: gate_spool_bytes / (gate_spool_capacity_bytes > 0) > scalar(gate:budget:spool_ratio)
        for: 1m
        labels: {severity: page}
        annotations:
          summary: "The spool of {{ $labels.instance }} is {{ $value | humanizePercentage }} full."
          runbook_url: docs/runbook.md#gatespoolnearlyfull
      - alert: GateSpoolDamaged
        expr: gate_spool_damaged_entries > 0
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: "The spool of {{ $labels.instance }} has entries that cannot be read."
          runbook_url: docs/runbook.md#gatespooldamaged
      - alert: GateGaugesUnreadable
        expr: max by (collector) (gate_collector_up) == 0
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: "No replica can read the {{ $labels.collector }} gauges, so their alerts cannot fire."
          runbook_url: docs/runbook.md#gategaugesunreadable
