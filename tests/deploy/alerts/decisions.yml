rule_files: [../../../deploy/prometheus/rules/*.yml]
evaluation_interval: 1m
group_eval_order: [gate-budgets, gate-recording, gate-decisions]
tests:
  - name: It takes enough labels, and a new version ends it
    interval: 1m
    input_series:
      - series: 'gate_policy_info{policy="default",mode="enforce",policy_version="new",instance="a"}'
        values: 1x29 stale
      - series: 'gate_false_release_rate{policy="default",mode="enforce",policy_version="new",instance="a"}'
        values: 0.08x50
      - series: 'gate_false_release_labelled{policy="default",mode="enforce",policy_version="new",instance="a"}'
        values: 20x9 50x40
      - series: 'gate_policy_info{policy="default",mode="enforce",policy_version="new",instance="b"}'
        values: 1x29 stale
      - series: 'gate_false_release_rate{policy="default",mode="enforce",policy_version="new",instance="b"}'
        values: 0.08x50
      - series: 'gate_false_release_labelled{policy="default",mode="enforce",policy_version="new",instance="b"}'
        values: 20x9 50x40
      - series: 'gate_policy_info{policy="default",mode="enforce",policy_version="newer",instance="a"}'
        values: _x30 1x20
      - series: 'gate_policy_info{policy="default",mode="shadow",policy_version="new",instance="a"}'
        values: 1x50
      - series: 'gate_false_release_rate{policy="default",mode="shadow",policy_version="new",instance="a"}'
        values: 0.5x50
      - series: 'gate_false_release_labelled{policy="default",mode="shadow",policy_version="new",instance="a"}'
        values: 99x50
    alert_rule_test:
      - {alertname: GateFalseReleaseRateHigh, eval_time: 20m, exp_alerts: []}
      - alertname: GateFalseReleaseRateHigh
        eval_time: 28m
        exp_alerts:
          - exp_labels: {severity: ticket, policy: default, mode: enforce, policy_version: new}
            exp_annotations:
              summary: "Policy default has a false-release rate of 8%, over its target."
              runbook_url: docs/runbook.md#gatefalsereleaseratehigh
      - {alertname: GateFalseReleaseRateHigh, eval_time: 40m, exp_alerts: []}

  - name: A certificate's target replaces the budget, and shadow pages nobody
    interval: 1m
    input_series:
      - series: 'gate_policy_info{policy="default",mode="enforce",policy_version="new",instance="a"}'
        values: 1x30
      - series: 'gate_false_release_rate_lower{policy="default",mode="enforce",policy_version="new",instance="a"}'
        values: 0.03x15 0.01x15
      - {series: 'gate_certificate_target{policy="default"}', values: 0.02x30}
      - series: 'gate_policy_info{policy="other",mode="enforce",policy_version="new",instance="a"}'
        values: 1x30
      - series: 'gate_false_release_rate_lower{policy="other",mode="enforce",policy_version="new",instance="a"}'
        values: 0.03x30
      - series: 'gate_policy_info{policy="default",mode="shadow",policy_version="new",instance="a"}'
        values: 1x30
      - series: 'gate_false_release_rate_lower{policy="default",mode="shadow",policy_version="new",instance="a"}'
        values: 0.5x30
    alert_rule_test:
      - alertname: GateFalseReleaseRateSurelyHigh
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: page, policy: default, mode: enforce, policy_version: new}
            exp_annotations:
              summary: "Policy default has a false-release rate of at least 3%, over its target."
              runbook_url: docs/runbook.md#gatefalsereleaseratesurelyhigh
      - {alertname: GateFalseReleaseRateSurelyHigh, eval_time: 25m, exp_alerts: []}

  - name: A steady share, a handful and shadow traffic are no jump
    interval: 1m
    input_series:
      - series: 'gate_decisions_total{decision="release",mode="enforce",policy="default",instance="a"}'
        values: 0+95x40 3860+60x19 5095+95x29
      - series: 'gate_decisions_total{decision="escalate",mode="enforce",policy="default",instance="a"}'
        values: 0+5x40 240+40x19 1005+5x29
      - series: 'gate_decisions_total{decision="release",mode="shadow",policy="default",instance="a"}'
        values: 0+95x90
      - series: 'gate_decisions_total{decision="escalate",mode="shadow",policy="default",instance="a"}'
        values: 0x40 90+90x49
      - series: 'gate_decisions_total{decision="release",mode="enforce",policy="quiet",instance="a"}'
        values: 0+1x90
      - series: 'gate_decisions_total{decision="escalate",mode="enforce",policy="quiet",instance="a"}'
        values: 0x45 3x45
    alert_rule_test:
      - {alertname: GateEscalationsJumped, eval_time: 39m, exp_alerts: []}
      - alertname: GateEscalationsJumped
        eval_time: 58m
        exp_alerts:
          - exp_labels: {severity: page, policy: default}
            exp_annotations:
              summary: "Policy default escalates 40% of answers, far more than usual."
              runbook_url: docs/runbook.md#gateescalationsjumped
      - {alertname: GateEscalationsJumped, eval_time: 85m, exp_alerts: []}

  - name: It takes enough traffic, and one hold on any replica ends it
    interval: 1m
    input_series:
      - series: 'gate_decisions_total{decision="release",mode="enforce",policy="default",instance="a"}'
        values: 0+50x40
      - series: 'gate_decisions_total{decision="hold",mode="enforce",policy="default",instance="a"}'
        values: 0x40
      - series: 'gate_decisions_total{decision="hold",mode="enforce",policy="default",instance="b"}'
        values: 0x32 1x8
    alert_rule_test:
      - {alertname: GateNothingWithheld, eval_time: 20m, exp_alerts: []}
      - alertname: GateNothingWithheld
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: ticket, policy: default, mode: enforce}
            exp_annotations:
              summary: "Policy default (enforce) has withheld nothing in six hours. It may be miswired."
              runbook_url: docs/runbook.md#gatenothingwithheld
      - {alertname: GateNothingWithheld, eval_time: 38m, exp_alerts: []}

  - name: Shadow traffic pages nobody
    interval: 1m
    input_series:
      - series: 'gate_decisions_total{decision="release",mode="enforce",policy="default",instance="a"}'
        values: 0+1x20 50+30x19
      - series: 'gate_decisions_total{decision="hold",mode="enforce",policy="default",instance="a"}'
        values: 0+19x20 380x20
      - series: 'gate_decisions_total{decision="hold",mode="shadow",policy="default",instance="a"}'
        values: 0+99x40
    alert_rule_test:
      - alertname: GateNearlyAllWithheld
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: page, policy: default}
            exp_annotations:
              summary: "Policy default withholds 95% of answers."
              runbook_url: docs/runbook.md#gatenearlyallwithheld
      - {alertname: GateNearlyAllWithheld, eval_time: 35m, exp_alerts: []}

  - name: Shadow traffic pages nobody
    interval: 1m
    input_series:
      - series: 'gate_decisions_total{decision="release",mode="enforce",policy="default",instance="a"}'
        values: 0+100x60
      - {series: 'gate_reasons_total{reason="judge_failed",mode="enforce"}', values: 0+10x20 200x40}
      - {series: 'gate_reasons_total{reason="judge_failed",mode="shadow"}', values: 0+90x60}
    alert_rule_test:
      - alertname: GateAnswersUnchecked
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations:
              summary: "10% of answers are blocked because they could not be checked."
              runbook_url: docs/runbook.md#gateanswersunchecked
      - {alertname: GateAnswersUnchecked, eval_time: 35m, exp_alerts: []}

  - name: Two replicas raise one alert
    interval: 1m
    input_series:
      - {series: 'gate_certificate_void{policy="default",instance="a"}', values: 1x20 0x10}
      - {series: 'gate_certificate_void{policy="default",instance="b"}', values: 1x20 0x10}
    alert_rule_test:
      - alertname: GateCertificateVoid
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: ticket, policy: default}
            exp_annotations:
              summary: "The certificate of policy default is void: its scorer has changed."
              runbook_url: docs/runbook.md#gatecertificatevoid
      - {alertname: GateCertificateVoid, eval_time: 25m, exp_alerts: []}

  - name: Two replicas raise one alert
    interval: 1m
    input_series:
      - {series: 'gate_score_drift{policy="default",instance="a"}', values: 1x35 0x10}
      - {series: 'gate_score_drift{policy="default",instance="b"}', values: 1x35 0x10}
    alert_rule_test:
      - alertname: GateScoresDrifted
        eval_time: 33m
        exp_alerts:
          - exp_labels: {severity: ticket, policy: default}
            exp_annotations:
              summary: "The scores of policy default have moved since it was certified."
              runbook_url: docs/runbook.md#gatescoresdrifted
      - {alertname: GateScoresDrifted, eval_time: 40m, exp_alerts: []}
