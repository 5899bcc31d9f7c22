# Scrapes a fleet of gateways and its training box. Paths start from this file's folder.
global:
  scrape_interval: 30s
  evaluation_interval: 30s

rule_files:
  - sensor.rules.yml
  - updates.rules.yml

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["127.0.0.1:9093"]

scrape_configs:
  # A sensor on this machine. The rules know sensors by job="chameleon".
  - job_name: chameleon
    static_configs:
      - targets: ["127.0.0.1:9478"]

  # Sensors elsewhere, over TLS with a client certificate; see docs/monitoring.md.
  # Each gateways/*.yml lists some, and is read again when it changes:
  #   - targets: ["gw-clinic.example.net:9478"]
  #     labels: {site: clinic}
  - job_name: chameleon-fleet
    scheme: https
    tls_config:
      ca_file: tls/ca.crt
      cert_file: tls/prometheus.crt
      key_file: tls/prometheus.key
    file_sd_configs:
      - files: ["gateways/*.yml"]
    relabel_configs:
      - target_label: job
        replacement: chameleon
    # A gateway stands in a hostile network, so it may not fill the database.
    sample_limit: 1000

  # node-exporter on the training box, whose textfile collector has each round's metrics.
  - job_name: chameleon-trainer
    static_configs:
      - targets: ["127.0.0.1:9100"]
