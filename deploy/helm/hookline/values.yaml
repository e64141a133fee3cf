# What the names of the objects start with, in place of the release's name. Set it where this chart is a dependency of
# one that has an "api" or a "worker" of its own.
fullnameOverride: ''

image:
  # Required. Build the repository's Dockerfile, and push the image where your cluster can pull it. Leave out the tag.
  repository: ''
  # The chart's appVersion by default. Put a tag in quotes if it looks like a number. To pin a digest: TAG@sha256:….
  tag: ''
  # Such as [{ name: my-registry }]. One on your service account does not reach the migration, which has its own account.
  pullSecrets: []

# A Secret that you have made. Each of its keys becomes a setting. It needs HOOKLINE_DATABASE_URL, HOOKLINE_REDIS_URL,
# HOOKLINE_ADMIN_KEY and HOOKLINE_ENCRYPTION_KEY, and is the place for SMTP_URL and HOOKLINE_OIDC_CLIENT_SECRET too.
existingSecret: hookline

# Settings that are no secrets, such as HOOKLINE_PUBLIC_URL. A list may be written as a list, and HOOKLINE_POLICY as a map.
# Write HOOKLINE_OIDC_ROLES as JSON in quotes, since its order counts.
settings:
  # The five pods fit into Postgres's default of 100 connections, even while each has a successor running beside it.
  # Raise it if Postgres allows more. With null, the Secret's value or Hookline's default counts.
  HOOKLINE_DATABASE_POOL_SIZE: 9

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
  resources:
    requests: { cpu: 100m, memory: 300Mi }
    limits: { memory: 1Gi }

migration:
  # The janitor's by default.
  resources: {}
  # Such as { sidecar.istio.io/inject: 'false' }, since a Job does not end while an ordinary sidecar runs.
  podAnnotations: {}

relay:
  replicas: 1
  resources:
    requests: { cpu: 100m, memory: 300Mi }
    limits: { memory: 1Gi }
  # The relay of the outbox.
  enabled: false
  # A Secret with HOOKLINE_OUTBOX_URL, and with HOOKLINE_KEY, a key that may publish.
  existingSecret: hookline-relay
  # A further relay for each topic or queue. Each needs a deadLetter, and may have a template (JSON in quotes), a workspace,
  # and its own replicas, resources and existingSecret. If the URL has a password, put it into that Secret as
  # HOOKLINE_RELAY_SOURCE. For example:
  #   payments: { url: 'kafka://kafka:9092/payments', deadLetter: payments-refused }
  sources: {}

# A CronJob that writes yesterday's events and deliveries to /export/KIND/day=DATE/all.jsonl.gz. It needs a volume or an upload.
export:
  enabled: false
  # In UTC.
  schedule: 15 0 * * *
  # A Secret with HOOKLINE_KEY, an operator key of the role `read`.
  existingSecret: hookline-export
  # Such as { persistentVolumeClaim: { claimName: history } }.
  volume: {}
  # A container that runs afterwards, with /export mounted. For example:
  #   { image: amazon/aws-cli, args: [s3, sync, /export, 's3://my-history'], env: [{ name: HOME, value: /tmp }] }
  upload: {}
  resources:
    requests: { cpu: 100m, memory: 300Mi }
    limits: { memory: 1Gi }

ingress:
  enabled: false
  # HOOKLINE_PUBLIC_URL is then https://HOST, unless `settings` has another.
  host: ''
  className: ''
  # The Secret with the certificate, unless TLS ends before the Ingress.
  tlsSecret: ''
  # A batch of events may have 16 MiB. Tell any other controller so in its own way.
  annotations:
    nginx.ingress.kubernetes.io/proxy-body-size: 16m

# For the Prometheus Operator. Without it, the pods have `prometheus.io` annotations.
serviceMonitor:
  enabled: false
  # Those by which your Prometheus selects its ServiceMonitors.
  labels: {}
  interval: 30s

# Of every pod but the migration's, which has its own. It has no rights in the cluster.
serviceAccount:
  create: true
  # The release's name by default or, without `create`, "default".
  name: ''
  # Such as eks.amazonaws.com/role-arn, for deliveries to AWS and for an SQS source.
  annotations: {}

# One for each Deployment.
podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

# For every pod, the migration's too. Use them for a file such as the certificate of a private authority.
volumes: []
volumeMounts: []

# For every pod. api, worker, janitor, migration, relay and export each take these three too, and theirs win.
podAnnotations: {}
podLabels: {}
affinity: {}

nodeSelector: {}
tolerations: []
priorityClassName: ''
# One without a labelSelector spreads the pods of each Deployment.
topologySpreadConstraints:
  - { maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway }
  - { maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: ScheduleAnyway }
