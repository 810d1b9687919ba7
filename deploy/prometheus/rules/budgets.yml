# Every limit that an alert or the dashboard compares against. Change a number, and reload Prometheus.
groups:
  - name: gate-budgets
    rules:
      - record: gate:budget:judge_p95_seconds
        expr: vector(0.5)
      # For a policy with no certificate. One that has a certificate is held to that certificate's target.
      - record: gate:budget:false_release_rate
        expr: vector(0.05)
      # With fewer labelled releases, only the interval's lower end can raise an alert.
      - record: gate:budget:least_labels
        expr: vector(30)
      # Of judge reviews that fail, and of enforced answers that go unchecked.
      - record: gate:budget:check_failure_ratio
        expr: vector(0.05)
      # Of requests that are shed, and of those that end in a server error.
      - record: gate:budget:request_failure_ratio
        expr: vector(0.01)
      # Times the share of escalations over the day before.
      - record: gate:budget:escalation_factor
        expr: vector(2)
      # With fewer escalations or withheld answers in 15 minutes, a high share may be chance.
      - record: gate:budget:least_withheld
        expr: vector(20)
      - record: gate:budget:withheld_ratio
        expr: vector(0.9)
      # Releases in six hours with nothing withheld.
      - record: gate:budget:unbroken_releases
        expr: vector(500)
      # Keep it under review_expiry_hours, or items expire before it is reached.
      - record: gate:budget:review_age_seconds
        expr: vector(4 * 3600)
      - record: gate:budget:redis_memory_ratio
        expr: vector(0.8)
      - record: gate:budget:spool_age_seconds
        expr: vector(600)
      - record: gate:budget:spool_ratio
        expr: vector(0.5)
      - record: gate:budget:shadow_lag_seconds
        expr: vector(900)
