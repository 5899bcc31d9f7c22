# For `promtool test rules`. In each case gateway `a` should alert, and `b` is a near miss.
rule_files: [../../deploy/prometheus/sensor.rules.yml]
evaluation_interval: 1m

tests:
  - name: an open incident names the device and what it did, until it closes
    interval: 1m
    input_series:
      - series: chameleon_incident_open{instance="a",id="7f3a",device="10.0.0.5",name="cam",role="suspect",kind="scan",severity="high"}
        values: _ 1 1 stale
      - series: chameleon_incident_open{instance="a",id="9c21",device="10.0.0.6",role="target",kind="flood",severity="medium"}
        values: _ 1 1 stale
    alert_rule_test:
      - eval_time: 1m
        alertname: ChameleonDeviceSuspect
        exp_alerts:
          - exp_labels: {instance: a, id: 7f3a, device: 10.0.0.5, name: cam, role: suspect, kind: scan, severity: critical}
            exp_annotations:
              summary: '10.0.0.5 (cam) may be compromised: scan'
              description: 'On a, run: chameleon-sensor explain 7f3a'
      - eval_time: 1m
        alertname: ChameleonDeviceUnderAttack
        exp_alerts:
          - exp_labels: {instance: a, id: 9c21, device: 10.0.0.6, role: target, kind: flood, severity: warning}
            exp_annotations:
              summary: '10.0.0.6 is under attack: flood'
              description: 'On a, run: chameleon-sensor explain 9c21'
      - {eval_time: 3m, alertname: ChameleonDeviceSuspect}

  - name: more incidents than series
    interval: 1m
    input_series:
      - {series: 'chameleon_incidents_open{instance="a",severity="high"}', values: 4x10}
      - {series: 'chameleon_incident_open{instance="a",id="1"}', values: 1x10}
      - {series: 'chameleon_incidents_open{instance="b",severity="high"}', values: 1x10}
      - {series: 'chameleon_incidents_open{instance="b",severity="low"}', values: 9x10}
      - {series: 'chameleon_incident_open{instance="b",id="2"}', values: 1x10}
    alert_rule_test:
      - eval_time: 10m
        alertname: ChameleonIncidentsOverCap
        exp_alerts:
          - exp_labels: {instance: a, severity: critical}
            exp_annotations:
              summary: a has 3 more open incidents than it exports
              description: 'List them all with: chameleon-sensor incidents'
      - {eval_time: 10m, alertname: ChameleonNoSensors}
      - eval_time: 15m
        alertname: ChameleonNoSensors
        exp_alerts:
          - exp_labels: {job: chameleon, severity: warning}
            exp_annotations:
              summary: No sensor is scraped under job="chameleon"
              description: Without that job name, a sensor that is down raises no alert.

  - name: health
    interval: 1m
    input_series:
      - {series: 'up{job="chameleon",instance="a"}', values: 1x30 0x30}
      - {series: 'up{job="chameleon",instance="b"}', values: 1x57 0 0 0}
      - {series: 'chameleon_connections_total{instance="a"}', values: 0+60x20 1200x40}
      - {series: 'chameleon_connections_total{instance="b"}', values: 0+60x30 0+60x30}
      - {series: 'chameleon_rejected_lines_total{instance="a"}', values: 0+5x60}
      - {series: 'chameleon_rejected_lines_total{instance="b"}', values: 0x50 1x10}
      - {series: 'chameleon_check_ok{instance="a",check="checksums"}', values: 0x60}
      - {series: 'chameleon_check_ok{instance="a",check="stalled"}', values: 0x60}
      - {series: 'chameleon_check_ok{instance="b",check="nat"}', values: 1x50 0x10}
      - {series: 'chameleon_lag_seconds{instance="a"}', values: 0+60x60}
      - {series: 'chameleon_lag_seconds{instance="b"}', values: 0x55 0+60x4}
      - {series: 'chameleon_fault{instance="a",part="checkpoint"}', values: 1x60}
      - {series: 'chameleon_fault{instance="b",part="notify"}', values: 0x55 1x5}
      - {series: 'chameleon_input_gaps_total{instance="a"}', values: 0x30 1x30}
      - {series: 'chameleon_input_gaps_total{instance="b"}', values: 3x60}
      - {series: 'chameleon_input_gaps_total{instance="new"}', values: _x50 1x10}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 60m
        exp_samples:
          - {labels: '{alertname="ChameleonSensorDown",instance="a"}', value: 1}
          - {labels: '{alertname="ChameleonInputStalled",instance="a"}', value: 1}
          - {labels: '{alertname="ChameleonRejectingLines",instance="a"}', value: 1}
          - {labels: '{alertname="ChameleonSensorBlind",instance="a"}', value: 1}
          - {labels: '{alertname="ChameleonLagging",instance="a"}', value: 1}
          - {labels: '{alertname="ChameleonPartFailing",instance="a"}', value: 1}
          - {labels: '{alertname="ChameleonLinesLost",instance="a"}', value: 1}
          - {labels: '{alertname="ChameleonLinesLost",instance="new"}', value: 1}
    alert_rule_test:
      - eval_time: 60m
        alertname: ChameleonSensorBlind
        exp_alerts:
          - exp_labels: {instance: a, check: checksums, severity: warning}
            exp_annotations:
              summary: 'a cannot see its devices properly: the checksums check fails'
              description: 'For the fix, run: chameleon-sensor doctor'

  - name: disk, by level and by trend
    interval: 1m
    input_series:
      - {series: 'chameleon_state_free_bytes{instance="a"}', values: 1e8x60}
      - {series: 'chameleon_state_size_bytes{instance="a"}', values: 8e9x60}
      - {series: 'chameleon_state_free_bytes{instance="filling"}', values: 1900000000-3000000x60}
      - {series: 'chameleon_state_size_bytes{instance="filling"}', values: 8e9x60}
      - {series: 'chameleon_state_free_bytes{instance="b"}', values: 1.5e9x60}
      - {series: 'chameleon_state_size_bytes{instance="b"}', values: 8e9x60}
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="ChameleonDiskLow",alertstate="firing"})
        eval_time: 60m
        exp_samples:
          - {labels: '{instance="a",severity="warning"}', value: 1}
          - {labels: '{instance="a",severity="critical"}', value: 1}
          - {labels: '{instance="filling",severity="warning"}', value: 1}
