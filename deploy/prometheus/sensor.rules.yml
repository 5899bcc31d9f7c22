groups:
  - name: chameleon-incidents
    # No waiting: the sensor has weighed the evidence already. High is critical; medium is a warning.
    rules:
      - alert: ChameleonDeviceSuspect
        expr: chameleon_incident_open{role="suspect"} > 0
        labels:
          severity: '{{ if eq $labels.severity "high" }}critical{{ else }}warning{{ end }}'
        annotations:
          summary: '{{ $labels.device }}{{ with $labels.name }} ({{ . }}){{ end }} may be compromised: {{ $labels.kind }}'
          description: 'On {{ $labels.instance }}, run: chameleon-sensor explain {{ $labels.id }}'

      - alert: ChameleonDeviceUnderAttack
        expr: chameleon_incident_open{role="target"} > 0
        labels:
          severity: '{{ if eq $labels.severity "high" }}critical{{ else }}warning{{ end }}'
        annotations:
          summary: '{{ $labels.device }}{{ with $labels.name }} ({{ . }}){{ end }} is under attack: {{ $labels.kind }}'
          description: 'On {{ $labels.instance }}, run: chameleon-sensor explain {{ $labels.id }}'

      - alert: ChameleonIncidentsOverCap
        expr: |
          sum by (job, instance) (chameleon_incidents_open{severity=~"medium|high"})
            - count by (job, instance) (chameleon_incident_open) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.instance }} has {{ $value }} more open incidents than it exports'
          description: 'List them all with: chameleon-sensor incidents'

  - name: chameleon-health
    rules:
      - alert: ChameleonSensorDown
        expr: up{job="chameleon"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: 'The sensor on {{ $labels.instance }} does not answer'
          description: 'See: systemctl status chameleon-sensor'

      - alert: ChameleonNoSensors
        expr: absent(up{job="chameleon"})
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: No sensor is scraped under job="chameleon"
          description: Without that job name, a sensor that is down raises no alert.

      # By the counter, not by a timestamp: a Pi has no clock of its own and may be days off.
      - alert: ChameleonInputStalled
        expr: rate(chameleon_connections_total[15m]) == 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.instance }} has read no connection for 30 minutes'
          description: 'Is Zeek running? Run: chameleon-sensor doctor'

      # A missing or stalled log is the rule above; a bad configuration is ChameleonPartFailing.
      - alert: ChameleonSensorBlind
        expr: chameleon_check_ok{check!~"log|stalled|config"} == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} cannot see its devices properly: the {{ $labels.check }} check fails'
          description: 'For the fix, run: chameleon-sensor doctor'

      - alert: ChameleonLagging
        expr: chameleon_lag_seconds > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} has been behind its log for {{ $value | humanizeDuration }}'
          description: Nothing is dropped, but alerts come late. A flood or a scan is the usual cause.

      # One torn line after a power cut is normal; one in a hundred is not.
      - alert: ChameleonRejectingLines
        expr: |
          rate(chameleon_rejected_lines_total[15m])
            / (rate(chameleon_rejected_lines_total[15m]) + rate(chameleon_connections_total[15m])) > 0.01
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} cannot read {{ $value | humanizePercentage }} of its log'
          description: 'For the latest reason, run: chameleon-sensor status'

      # The second half catches a gap found at start-up, before the first scrape.
      - alert: ChameleonLinesLost
        expr: |
          increase(chameleon_input_gaps_total[1h]) > 0
            or (chameleon_input_gaps_total > 0 unless chameleon_input_gaps_total offset 1h)
        labels: {severity: warning}
        annotations:
          summary: 'Lines were gone from the log before {{ $labels.instance }} could read them'
          description: 'See journalctl -u chameleon-sensor, and keep Zeek''s archives for longer.'

      - alert: ChameleonDiskLow
        expr: |
          chameleon_state_free_bytes < 2e9
            and (chameleon_state_free_bytes / chameleon_state_size_bytes < 0.1
              or predict_linear(chameleon_state_free_bytes[6h], 86400) < 0)
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} has {{ $value | humanize1024 }}B of disk left'
          description: Zeek's archives are the usual cause; see docs/zeek.md.

      - alert: ChameleonDiskLow
        expr: chameleon_state_free_bytes < 200 * 2^20
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.instance }} has {{ $value | humanize1024 }}B of disk left'
          description: Zeek's archives are the usual cause; see docs/zeek.md.

      - alert: ChameleonPartFailing
        expr: chameleon_fault == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} has a fault in: {{ $labels.part }}'
          description: 'For the cause, run: chameleon-sensor status'
