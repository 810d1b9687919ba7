global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - rules/*.yml

# To send the alerts on, name your Alertmanager. deploy/alertmanager has an example configuration.
# alerting:
#   alertmanagers:
#     - static_configs:
#         - targets: [alertmanager:9093]

# List each replica: through a load balancer, the counters would jump from one replica's to another's.
# The rules expect the job `gate`, and for any `gate worker` a like job named `gate-worker`.
scrape_configs:
  - job_name: gate
    authorization:
      credentials_file: /run/secrets/metrics_token
    static_configs:
      - targets: ["gate:8000"]
