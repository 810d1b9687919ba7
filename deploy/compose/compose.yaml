# deploy/make-secrets compose && docker compose -f deploy/compose/compose.yaml up --build -d
name: rag-release-gate

x-service: &service
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # The gate logs a line for each decision, and the default driver never rotates.
  logging: {driver: local}

services:
  gate:
    <<: *service
    build: ../..
    init: true
    read_only: true
    tmpfs: [/tmp]
    ports: ["127.0.0.1:8000:8000"]
    environment:
      # GATE_JUDGE=anthropic turns the Claude judge on. The key alone sends nothing anywhere.
      GATE_JUDGE: ${GATE_JUDGE:-local}
      ANTHROPIC_API_KEY: ${ANTHROPIC_API_KEY:-}
      GATE_VERIFIER: ${GATE_VERIFIER:-standard}
      GATE_CONFIG: /etc/gate/gate.toml
      GATE_REDIS_URL: redis://redis:6379/0
      GATE_REDIS_PASSWORD: &redis-password ${GATE_REDIS_PASSWORD:?run deploy/make-secrets compose}
      GATE_HASH_KEY: ${GATE_HASH_KEY:?run deploy/make-secrets compose}
      GATE_ADMIN_TOKEN: ${GATE_ADMIN_TOKEN:?run deploy/make-secrets compose}
      GATE_CALLER_TOKEN: ${GATE_CALLER_TOKEN:?run deploy/make-secrets compose}
      GATE_REVIEWER_TOKEN: ${GATE_REVIEWER_TOKEN:?run deploy/make-secrets compose}
      GATE_METRICS_TOKEN: ${GATE_METRICS_TOKEN:?run deploy/make-secrets compose}
    volumes:
      - ./gate.toml:/etc/gate/gate.toml:ro
      - spool:/data
    depends_on:
      redis: {condition: service_healthy}
    # Over the longest drain of requests in flight: see docs/overload.md.
    stop_grace_period: 50s

  redis:
    <<: *service
    image: redis:7.2-alpine
    user: redis
    read_only: true
    command:
      - redis-server
      - --appendonly
      - "yes"
      - --maxmemory
      - ${REDIS_MAXMEMORY:-1gb}
      # Any other policy would delete records without a word.
      - --maxmemory-policy
      - noeviction
      - --requirepass
      - *redis-password
    environment:
      REDISCLI_AUTH: *redis-password
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
      start_period: 2m
    volumes: ["redis:/data"]

  prometheus:
    <<: *service
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    secrets: [metrics_token]
    volumes:
      - ../prometheus:/etc/prometheus:ro
      - prometheus:/prometheus

  grafana:
    <<: *service
    image: grafana/grafana:12.1.0
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run deploy/make-secrets compose}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/gate.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    volumes:
      - ../grafana/provisioning:/etc/grafana/provisioning:ro
      - ../grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana

secrets:
  metrics_token:
    environment: GATE_METRICS_TOKEN

volumes:
  spool:
  redis:
  prometheus:
  grafana:
