# Prometheus and its promtool, which judge the metrics, the alert rules and the dashboard's queries.
name: weir-prometheus
channels:
  - conda-forge
dependencies:
  - prometheus=2.34.0
