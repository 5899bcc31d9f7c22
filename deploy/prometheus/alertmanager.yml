# Sends Chameleon's alerts by e-mail. Put in your own server and addresses.
global:
  smtp_smarthost: mail.example.net:587
  smtp_from: chameleon@example.net
  smtp_auth_username: chameleon@example.net
  smtp_auth_password_file: /etc/prometheus/smtp-password

route:
  receiver: operator
  group_by: [alertname, instance]
  repeat_interval: 24h
  routes:
    # One message for each device, at once.
    - matchers: ['alertname=~"ChameleonDevice.*"']
      receiver: owner
      group_by: [instance, device]
      group_wait: 5s

inhibit_rules:
  # One cause, one message.
  - source_matchers: [alertname="ChameleonInputStalled"]
    target_matchers: ['alertname=~"ChameleonSensorBlind|ChameleonLagging"']
    equal: [instance]
  - source_matchers: [alertname="ChameleonDiskLow", severity="critical"]
    target_matchers: [alertname="ChameleonDiskLow", severity="warning"]
    equal: [instance]

receivers:
  # An incident's alert also ends when the device falls quiet or the sensor stops.
  # Neither means that the device is clean, so the owner gets no "resolved".
  - name: owner
    email_configs:
      - to: owner@example.net
        send_resolved: false
        headers:
          Subject: '{{ (index .Alerts 0).Annotations.summary }}'
  - name: operator
    email_configs:
      - to: it@example.net
        send_resolved: true
