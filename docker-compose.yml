# See docs/running/compose.md. The admin key: docker compose exec api admin-key
name: hookline

x-settings: &settings
  HOOKLINE_PUBLIC_URL: ${HOOKLINE_PUBLIC_URL:-http://127.0.0.1:${PORT:-8080}}
  # The demo receiver's address, and nothing else on this network unless you add it.
  HOOKLINE_ALLOWED_CIDRS: ${HOOKLINE_SUBNET:-172.29.87}.10/32,${HOOKLINE_ALLOWED_CIDRS:-}
  HOOKLINE_METRICS_PORT: 9464
  SMTP_URL: ${SMTP_URL:-smtp://mailpit:1025}
  # Every other setting comes from your shell or your .env, if it is set there. They are named one by one because
  # `env_file` would miss the shell, and would let another application's DATABASE_URL win over that of the volume `keys`.
  HOOKLINE_DATABASE_POOL_SIZE:
  HOOKLINE_REDIS_MODE:
  HOOKLINE_REDIS_SENTINEL_NAME:
  HOOKLINE_REDIS_SENTINEL_USERNAME:
  HOOKLINE_REDIS_SENTINEL_PASSWORD:
  HOOKLINE_REDIS_CLIENT_CERT:
  HOOKLINE_REDIS_CLIENT_KEY:
  HOOKLINE_REDIS_PREFIX:
  HOOKLINE_QUEUE_SHARDS:
  HOOKLINE_PREVIOUS_ADMIN_KEY:
  HOOKLINE_OIDC_ISSUER:
  HOOKLINE_OIDC_CLIENT_ID:
  HOOKLINE_OIDC_CLIENT_SECRET:
  HOOKLINE_OIDC_ROLES:
  HOOKLINE_OIDC_GROUPS_CLAIM:
  HOOKLINE_OIDC_SCOPES:
  HOOKLINE_AUDIT_RETENTION_DAYS:
  HOOKLINE_KEEP_ALIVE_SECONDS:
  HOOKLINE_PRESET:
  HOOKLINE_POLICY:
  HOOKLINE_PORTAL_ORIGINS:
  HOOKLINE_EGRESS_PROXY_URL:
  HOOKLINE_EGRESS_NO_PROXY:
  HOOKLINE_SOURCE_IPS:
  HOOKLINE_AWS_PRINCIPAL_ARN:
  AWS_REGION:
  AWS_ENDPOINT_URL:
  AWS_ENDPOINT_URL_STS:
  HOOKLINE_STRICT_EVENT_TYPES:
  HOOKLINE_WORKER_CONCURRENCY:
  HOOKLINE_JANITOR_INTERVAL_SECONDS:
  OTEL_EXPORTER_OTLP_ENDPOINT:
  OTEL_EXPORTER_OTLP_TRACES_ENDPOINT:
  OTEL_EXPORTER_OTLP_PROTOCOL:
  OTEL_EXPORTER_OTLP_TRACES_PROTOCOL:
  OTEL_SDK_DISABLED:
  OTEL_TRACES_EXPORTER:
  MAIL_FROM:
  LOG_LEVEL:
  # What the SDKs of OpenTelemetry and AWS read by themselves.
  OTEL_SERVICE_NAME:
  OTEL_RESOURCE_ATTRIBUTES:
  OTEL_EXPORTER_OTLP_HEADERS:
  OTEL_TRACES_SAMPLER:
  OTEL_TRACES_SAMPLER_ARG:
  OTEL_BSP_MAX_QUEUE_SIZE:
  AWS_ACCESS_KEY_ID:
  AWS_SECRET_ACCESS_KEY:
  AWS_SESSION_TOKEN:

x-hookline: &hookline
  build: .
  init: true
  # Hookline reads the keys, and the URLs of Postgres and Redis, from the .env in its working folder.
  working_dir: /keys
  volumes: ['keys:/keys:ro']
  environment: *settings
  extra_hosts: ['host.docker.internal:host-gateway']

# These use the admin key, so they start again whenever the API does.
x-after-api: &after-api
  api: { condition: service_healthy, restart: true }

x-health: &health
  interval: 5s
  timeout: 5s
  retries: 5
  start_period: 60s

x-service: &service
  <<: *hookline
  restart: unless-stopped
  # An attempt may take 30 s, and is then recorded.
  stop_grace_period: 45s
  depends_on:
    # With `restart`, Compose stops the services before it runs a new release's `migrate`.
    migrate: { condition: service_completed_successfully, restart: true }
    redis: { condition: service_healthy }
  healthcheck:
    <<: *health
    test: [CMD, node, /app/docker/check-health.js, 'http://127.0.0.1:9464/readyz']

services:
  # It takes no settings. A change here replaces Postgres and Redis, before the workers have recorded what is in flight.
  keys:
    build: { context: ., target: keys }
    volumes: ['keys:/keys']

  postgres:
    image: postgres:17
    restart: unless-stopped
    # Each API, worker and janitor opens up to 28 connections.
    command: [postgres, -c, max_connections=300]
    shm_size: 256mb
    environment:
      POSTGRES_USER: hookline
      POSTGRES_PASSWORD_FILE: /keys/postgres-password
    volumes: ['postgres:/var/lib/postgresql/data', 'keys:/keys:ro']
    depends_on:
      keys: { condition: service_completed_successfully }
    healthcheck:
      <<: *health
      # Over TCP: while the image sets up a new database, it answers on its socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=hookline]

  redis:
    image: redis:7.4
    restart: unless-stopped
    command: [redis-server, /keys/redis.conf, --appendonly, 'yes', --maxmemory-policy, noeviction]
    volumes: ['redis:/data', 'keys:/keys:ro']
    depends_on:
      keys: { condition: service_completed_successfully }
    healthcheck:
      <<: *health
      test: [CMD-SHELL, 'REDISCLI_AUTH=$$(cut -d " " -f 2 /keys/redis.conf) redis-cli ping | grep -q PONG']

  # Its image has a health check of its own.
  mailpit:
    image: axllent/mailpit:v1.27
    restart: unless-stopped
    environment:
      MP_DATABASE: /data/mailpit.db
    volumes: ['mailpit:/data']
    ports: ['127.0.0.1:${MAILPIT_PORT:-8025}:8025']

  migrate:
    <<: *hookline
    command: [migrate, --demo]
    depends_on:
      postgres: { condition: service_healthy }

  api:
    <<: *service
    command: [api]
    ports: ['127.0.0.1:${PORT:-8080}:8080']
    healthcheck:
      <<: *health
      test: [CMD, node, /app/docker/check-health.js, 'http://127.0.0.1:8080/readyz']

  worker:
    <<: *service
    command: [worker]

  janitor:
    <<: *service
    command: [janitor]

  # With COMPOSE_PROFILES=outbox in your .env. See docs/guides/outbox.md.
  relay:
    <<: *service
    profiles: [outbox]
    command: [relay, --url=http://api:8080]
    environment:
      <<: *settings
      HOOKLINE_OUTBOX_URL:
      HOOKLINE_RELAY_SOURCE:
      HOOKLINE_RELAY_DEAD_LETTER:
      HOOKLINE_RELAY_TEMPLATE:
      HOOKLINE_WORKSPACE:
    depends_on: *after-api

  receiver:
    <<: *hookline
    restart: unless-stopped
    command:
      - listen
      - --url=http://api:8080
      - --workspace=demo
      - --name=compose
      - --host=0.0.0.0
      - --port=9000
      - --public-url=http://${HOOKLINE_SUBNET:-172.29.87}.10:9000
    networks:
      default:
        ipv4_address: ${HOOKLINE_SUBNET:-172.29.87}.10
    depends_on: *after-api
    healthcheck:
      <<: *health
      # Once it has registered, it answers a GET with 405.
      test: [CMD, node, /app/docker/check-health.js, 'http://127.0.0.1:9000', '405']

networks:
  default:
    ipam:
      config:
        - subnet: ${HOOKLINE_SUBNET:-172.29.87}.0/24
          gateway: ${HOOKLINE_SUBNET:-172.29.87}.1
          # Other containers get addresses from the upper half, so none can take the receiver's.
          ip_range: ${HOOKLINE_SUBNET:-172.29.87}.128/25

volumes:
  keys:
  postgres:
  redis:
  mailpit:
