apiVersion: 1
providers:
  - name: gate
    type: file
    options:
      path: /etc/grafana/dashboards
