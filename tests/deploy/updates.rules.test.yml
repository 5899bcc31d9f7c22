# For `promtool test rules`. Time starts at 0; `a` should alert, and `b` is a near miss.
rule_files: [../../deploy/prometheus/updates.rules.yml]
evaluation_interval: 1h

tests:
  - name: checks that keep failing, for whatever cause
    interval: 1h
    input_series:
      - {series: 'chameleon_update_failed{instance="a",cause="unreachable"}', values: 1x9 0x10}
      - {series: 'chameleon_update_failed{instance="a",cause="signature"}', values: 0x9 1x10}
      - {series: 'chameleon_update_failed{instance="b",cause="unreachable"}', values: 0x9 1x10}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 17h
        exp_samples:
          - {labels: '{alertname="ChameleonUpdatesFailing",instance="a"}', value: 1}
          - {labels: '{alertname="ChameleonUpdateUntrusted",instance="a"}', value: 1}

  - name: rounds that fail, are missed, or are no longer reported
    interval: 1h
    input_series:
      - {series: 'chameleon_round_failed{instance="a"}', values: 0x40 1x10}
      - {series: 'chameleon_round_failed{instance="b"}', values: 1x23 0x27}
      - {series: 'chameleon_round_last_success_timestamp_seconds{instance="a"}', values: 3600x50}
      - {series: 'chameleon_round_last_success_timestamp_seconds{instance="b"}', values: 3600x23 86400x27}
      - {series: 'chameleon_round_last_start_timestamp_seconds{instance="gone"}', values: 1x30}
      - {series: 'chameleon_round_last_start_timestamp_seconds{instance="b"}', values: 1x50}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 48h
        exp_samples:
          - {labels: '{alertname="ChameleonRoundFailed",instance="a"}', value: 1}
          - {labels: '{alertname="ChameleonRoundMissed",instance="a"}', value: 1}
          - {labels: '{alertname="ChameleonTrainerSilent",instance="gone"}', value: 1}

  - name: roles near and past expiry
    interval: 1h
    input_series:
      - {series: 'chameleon_repository_role_expiry_timestamp_seconds{instance="a",role="timestamp"}', values: 172800x50}
      - {series: 'chameleon_repository_role_expiry_timestamp_seconds{instance="a",role="root"}', values: 2592000x50}
      - {series: 'chameleon_repository_role_expiry_timestamp_seconds{instance="b",role="timestamp"}', values: 604800x50}
      - {series: 'chameleon_repository_role_expiry_timestamp_seconds{instance="b",role="root"}', values: 1e8x50}
    alert_rule_test:
      - eval_time: 0h
        alertname: ChameleonRoleExpiring
        exp_alerts:
          - exp_labels: {instance: a, role: timestamp, severity: critical}
            exp_annotations:
              summary: The timestamp role on a expires in 2d 0h 0m 0s
              description: 'Gateways refuse an expired repository. Any round renews it: systemctl start chameleon-trainer'
      - eval_time: 49h
        alertname: ChameleonRoleExpiring
        exp_alerts:
          - exp_labels: {instance: a, role: timestamp, severity: critical}
            exp_annotations:
              summary: The timestamp role on a has expired
              description: 'Gateways refuse an expired repository. Any round renews it: systemctl start chameleon-trainer'
      - eval_time: 0h
        alertname: ChameleonRootExpiring
        exp_alerts:
          - exp_labels: {instance: a, role: root, severity: warning}
            exp_annotations:
              summary: The root role on a expires in 30d 0h 0m 0s
              description: 'Fetch the root key, and run: chameleon-trainer repository renew-root'
