rule_files: [../../../deploy/prometheus/rules/*.yml]
evaluation_interval: 1m
group_eval_order: [gate-budgets, gate-recording, gate-store]
tests:
  - name: A failover is over too soon to page
    interval: 1m
    input_series:
      - {series: 'gate_redis_up{instance="a"}', values: 1 0 1x7 0x10 1x10}
      - {series: 'gate_redis_up{instance="b"}', values: 1 0 1x7 0x10 1x10}
    alert_rule_test:
      - {alertname: GateRedisAway, eval_time: 2m, exp_alerts: []}
      - alertname: GateRedisAway
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations:
              summary: "Redis does not answer 2 of the gate's processes."
              runbook_url: docs/runbook.md#gateredisaway
      - {alertname: GateRedisAway, eval_time: 25m, exp_alerts: []}

  - name: A Redis that is away has its own alert
    interval: 1m
    input_series:
      - {series: 'gate_redis_up{instance="a"}', values: 0x9 1x20}
      - {series: 'gate_redis_up{instance="b"}', values: 0x9 1x20}
      - {series: 'gate_redis_writable{instance="a"}', values: 0x19 1x10}
      - {series: 'gate_redis_writable{instance="b"}', values: 0x19 1x10}
    alert_rule_test:
      - {alertname: GateRedisRefusesWrites, eval_time: 8m, exp_alerts: []}
      - alertname: GateRedisRefusesWrites
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations:
              summary: "Redis answers, but is full or read-only."
              runbook_url: docs/runbook.md#gateredisrefuseswrites
      - {alertname: GateRedisRefusesWrites, eval_time: 25m, exp_alerts: []}

  - name: With no maxmemory there is no share
    interval: 1m
    input_series:
      - {series: 'gate_redis_memory_used_bytes{instance="a"}', values: 90x15 50x10 90x20}
      - {series: 'gate_redis_memory_used_bytes{instance="b"}', values: 90x15 50x10 90x20}
      - {series: 'gate_redis_memory_max_bytes{instance="a"}', values: 100x26 0x20}
      - {series: 'gate_redis_memory_max_bytes{instance="b"}', values: 100x26 0x20}
    alert_rule_test:
      - alertname: GateRedisNearlyFull
        eval_time: 14m
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations:
              summary: "Redis has used 90% of its maxmemory."
              runbook_url: docs/runbook.md#gateredisnearlyfull
      - {alertname: GateRedisNearlyFull, eval_time: 22m, exp_alerts: []}
      - {alertname: GateRedisNearlyFull, eval_time: 45m, exp_alerts: []}

  - name: A short wait is what the spool is for
    interval: 1m
    input_series:
      - {series: 'gate_spool_oldest_age_seconds{instance="a"}', values: 0+60x20 0x10}
    alert_rule_test:
      - {alertname: GateSpoolGrowing, eval_time: 10m, exp_alerts: []}
      - alertname: GateSpoolGrowing
        eval_time: 19m
        exp_alerts:
          - exp_labels: {severity: ticket, instance: a}
            exp_annotations:
              summary: "Decisions have waited 19m 0s in the spool of a."
              runbook_url: docs/runbook.md#gatespoolgrowing
      - {alertname: GateSpoolGrowing, eval_time: 25m, exp_alerts: []}

  - name: A spool that is turned off is not full
    interval: 1m
    input_series:
      - {series: 'gate_spool_bytes{instance="a"}', values: 60x10 0x10}
      - {series: 'gate_spool_capacity_bytes{instance="a"}', values: 100x20}
      - {series: 'gate_spool_bytes{instance="b"}', values: 5x20}
      - {series: 'gate_spool_capacity_bytes{instance="b"}', values: 0x20}
    alert_rule_test:
      - alertname: GateSpoolNearlyFull
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: page, instance: a}
            exp_annotations:
              summary: "The spool of a is 60% full."
              runbook_url: docs/runbook.md#gatespoolnearlyfull
      - {alertname: GateSpoolNearlyFull, eval_time: 15m, exp_alerts: []}

  - name: One is enough
    interval: 1m
    input_series:
      - {series: 'gate_spool_damaged_entries{instance="a"}', values: 1x10 0x10}
    alert_rule_test:
      - alertname: GateSpoolDamaged
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: ticket, instance: a}
            exp_annotations:
              summary: "The spool of a has entries that cannot be read."
              runbook_url: docs/runbook.md#gatespooldamaged
      - {alertname: GateSpoolDamaged, eval_time: 15m, exp_alerts: []}

  - name: One replica that can read them is enough
    interval: 1m
    input_series:
      - {series: 'gate_collector_up{collector="statistics",instance="a"}', values: 0x40}
      - {series: 'gate_collector_up{collector="statistics",instance="b"}', values: 0x20 1x20}
    alert_rule_test:
      - alertname: GateGaugesUnreadable
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: ticket, collector: statistics}
            exp_annotations:
              summary: "No replica can read the statistics gauges, so their alerts cannot fire."
              runbook_url: docs/runbook.md#gategaugesunreadable
      - {alertname: GateGaugesUnreadable, eval_time: 38m, exp_alerts: []}
