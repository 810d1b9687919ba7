# An example. Put in your own receivers: these take a webhook at a name that does not resolve.
route:
  receiver: tickets
  group_by: [alertname, policy]
  repeat_interval: 24h
  routes:
    - matchers: ['severity="page"']
      receiver: on-call
      group_wait: 10s
      repeat_interval: 1h

receivers:
  - name: on-call
    webhook_configs:
      - url: https://on-call.invalid/alerts
  - name: tickets
    webhook_configs:
      - url: https://tickets.invalid/alerts

# One cause, one notification.
inhibit_rules:
  - source_matchers: ['alertname="GateDown"']
    target_matchers: ['alertname="GateReplicaDown"', 'job="gate"']
  - source_matchers: ['alertname=~"GateRedisAway|GateRedisRefusesWrites"']
    target_matchers: ['alertname=~"GateGaugesUnreadable|GateSpoolGrowing|GateShadowLagging|GateRedisNearlyFull"']
  - source_matchers: ['alertname="GateAnswersUnchecked"']
    target_matchers: ['alertname=~"GateEscalationsJumped|GateNearlyAllWithheld|GateJudgeFailing"']
  - source_matchers: ['alertname="GateFalseReleaseRateSurelyHigh"']
    target_matchers: ['alertname="GateFalseReleaseRateHigh"']
    equal: [policy]
