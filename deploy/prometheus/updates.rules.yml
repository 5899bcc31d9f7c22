groups:
  - name: chameleon-gateway-updates
    rules:
      # Longer than two checks at the default interval, and kept when the cause changes.
      - alert: ChameleonUpdatesFailing
        expr: sum without (cause) (chameleon_update_failed) > 0
        for: 16h
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} has failed its model checks for 16 hours'
          description: 'The old model still runs. For the cause, run: chameleon-sensor model show'

      - alert: ChameleonUpdateUntrusted
        expr: chameleon_update_failed{cause=~"signature|tampered|older"} == 1
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.instance }} refused a model that may be forged: {{ $labels.cause }}'
          description: The old model still runs. Compare the served repository with the training box's.

  - name: chameleon-trainer
    rules:
      - alert: ChameleonRoundFailed
        expr: chameleon_round_failed == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'The last round on {{ $labels.instance }} failed'
          description: 'See: journalctl -u chameleon-trainer'

      # Rounds are daily. This also catches one that was killed, and so could not report its failure.
      - alert: ChameleonRoundMissed
        expr: time() - chameleon_round_last_success_timestamp_seconds > 40 * 3600
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: 'No round has succeeded on {{ $labels.instance }} for 40 hours'
          description: 'See: systemctl status chameleon-trainer.timer chameleon-trainer.service'

      - alert: ChameleonTrainerSilent
        expr: |
          last_over_time(chameleon_round_last_start_timestamp_seconds[7d])
            unless chameleon_round_last_start_timestamp_seconds
        for: 6h
        labels: {severity: warning}
        annotations:
          summary: 'The round metrics of {{ $labels.instance }} are gone'
          description: Without them no failed round raises an alert. Is node-exporter running there?

      - alert: ChameleonRoleExpiring
        expr: chameleon_repository_role_expiry_timestamp_seconds{role!="root"} - time() < 3 * 86400
        labels: {severity: critical}
        annotations:
          summary: 'The {{ $labels.role }} role on {{ $labels.instance }} {{ if gt $value 0.0 }}expires in {{ $value | humanizeDuration }}{{ else }}has expired{{ end }}'
          description: 'Gateways refuse an expired repository. Any round renews it: systemctl start chameleon-trainer'

      - alert: ChameleonRootExpiring
        expr: chameleon_repository_role_expiry_timestamp_seconds{role="root"} - time() < 90 * 86400
        labels: {severity: warning}
        annotations:
          summary: 'The root role on {{ $labels.instance }} {{ if gt $value 0.0 }}expires in {{ $value | humanizeDuration }}{{ else }}has expired{{ end }}'
          description: 'Fetch the root key, and run: chameleon-trainer repository renew-root'
