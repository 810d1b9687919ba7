# Each replica counts its own events, so counters are summed. All read the same Redis, so its gauges take max.
groups:
  - name: gate-recording
    rules:
      - record: gate:decisions:rate5m
        expr: sum by (policy, mode, decision) (rate(gate_decisions_total[5m]))
      - record: gate:stage_duration_seconds:p95_5m
        expr: |
          histogram_quantile(0.95, sum by (stage, traffic, le) (rate(gate_stage_duration_seconds_bucket[5m])))
      - record: gate:judge_failures:ratio5m
        expr: |
          sum by (traffic) (rate(gate_judge_outcomes_total{outcome!="ok"}[5m]))
            / sum by (traffic) (rate(gate_judge_outcomes_total[5m]))
      - record: gate:requests_served:rate5m
        expr: |
          sum(rate(gate_stage_duration_seconds_count{stage="total", traffic="inline"}[5m]))
            + sum(rate(gate_shadow_accepted_total[5m]))
      - record: gate:requests_shed:rate5m
        expr: sum(rate(gate_requests_shed_total[5m]))
      - record: gate:requests_failed:rate5m
        expr: sum(rate(gate_request_errors_total{code=~"internal_error|store_unavailable"}[5m]))
      - record: gate:redis_memory:ratio
        expr: max(gate_redis_memory_used_bytes) / (max(gate_redis_memory_max_bytes) > 0)

      # Only the versions that run now: an old one's rate would never come down.
      - record: gate:false_release:rate
        expr: max by (policy, mode, policy_version) (gate_false_release_rate and gate_policy_info)
      - record: gate:false_release:lower
        expr: max by (policy, mode, policy_version) (gate_false_release_rate_lower and gate_policy_info)
      - record: gate:false_release:upper
        expr: max by (policy, mode, policy_version) (gate_false_release_rate_upper and gate_policy_info)
      - record: gate:false_release:labelled
        expr: max by (policy, mode, policy_version) (gate_false_release_labelled and gate_policy_info)
      - record: gate:false_release:target
        expr: |
          max by (policy) (gate_certificate_target)
            or max by (policy) (gate_policy_info) * scalar(gate:budget:false_release_rate)
