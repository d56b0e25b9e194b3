# A Prometheus for one Weir on this machine: prometheus --config.file deploy/monitoring/prometheus.yml
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  # One job for each cluster, with a name that starts with "weir", and the HTTP port of every node.
  - job_name: weir
    static_configs:
      - targets: ["127.0.0.1:9180"]
