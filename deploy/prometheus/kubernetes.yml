# For a Prometheus inside the cluster. The headless Services name each pod, so it needs no access to the API.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - rules/*.yml

scrape_configs:
  - job_name: gate
    authorization:
      credentials_file: /run/secrets/metrics_token
    dns_sd_configs:
      - names: [_http._tcp.gate-replicas.gate.svc.cluster.local]

  - job_name: gate-worker
    authorization:
      credentials_file: /run/secrets/metrics_token
    dns_sd_configs:
      - names: [_http._tcp.gate-worker.gate.svc.cluster.local]
