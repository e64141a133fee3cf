image:
  # Required. Build the repository's Dockerfile, and push the image where your cluster can pull it. Leave out the tag.
  repository: ''
  # The chart's appVersion by default. Put a tag in quotes if it looks like a number. To pin a digest: 0.2.0@sha256:….
  tag: ''
  # Such as [{ name: my-registry }].
  pullSecrets: []

# A Secret that you have made. Each of its keys becomes a setting. It needs HOOKLINE_DATABASE_URL, HOOKLINE_REDIS_URL,
# HOOKLINE_ADMIN_KEY and HOOKLINE_ENCRYPTION_KEY, and is the place for SMTP_URL and HOOKLINE_OIDC_CLIENT_SECRET too.
existingSecret: hookline

# Settings that are no secrets, such as HOOKLINE_PUBLIC_URL. A list may be written as a list, and HOOKLINE_POLICY as a map.
# Write HOOKLINE_OIDC_ROLES as JSON in quotes, since its order counts.
settings: {}

# Every pod serves /metrics, /healthz and /readyz here.
metricsPort: 9464

api:
  replicas: 2
  resources:
    requests: { cpu: 500m, memory: 300Mi }
    limits: { memory: 1Gi }
  port: 8080

worker:
  replicas: 2
  resources:
    requests: { cpu: 500m, memory: 450Mi }
    limits: { memory: 1Gi }
  # In place of `replicas`.
  autoscaling:
    enabled: false
    minReplicas: 2
    maxReplicas: 10
    # Of the request above. A worker can use about one core.
    targetCPUUtilizationPercentage: 120

janitor:
  replicas: 1
  # The migration has these too.
  resources:
    requests: { cpu: 100m, memory: 300Mi }
    limits: { memory: 1Gi }

relay:
  replicas: 1
  resources:
    requests: { cpu: 100m, memory: 300Mi }
    limits: { memory: 1Gi }
  enabled: false
  # A Secret with HOOKLINE_OUTBOX_URL, and with HOOKLINE_KEY, a key that may publish.
  existingSecret: hookline-relay

# For every pod, the migration's too. Use them for a file such as the certificate of a private authority.
volumes: []
volumeMounts: []

nodeSelector: {}
tolerations: []
