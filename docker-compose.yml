# See docs/running/compose.md. The admin key: docker compose exec api admin-key
name: hookline

x-settings: &settings
  HOOKLINE_PUBLIC_URL: ${HOOKLINE_PUBLIC_URL:-http://127.0.0.1:${PORT:-8080}}
  # The demo receiver's address, and nothing else on this network.
  HOOKLINE_ALLOWED_CIDRS: ${HOOKLINE_SUBNET:-172.29.87}.10/32
  HOOKLINE_METRICS_PORT: 9464
  SMTP_URL: ${SMTP_URL:-smtp://mailpit:1025}
  # These come from your shell or your .env, if they are set there.
  HOOKLINE_PRESET:
  HOOKLINE_POLICY:
  OTEL_EXPORTER_OTLP_ENDPOINT:
  HOOKLINE_OIDC_ISSUER:
  HOOKLINE_OIDC_CLIENT_ID:
  HOOKLINE_OIDC_CLIENT_SECRET:
  HOOKLINE_OIDC_ROLES:
  HOOKLINE_OIDC_GROUPS_CLAIM:
  HOOKLINE_OIDC_SCOPES:
  HOOKLINE_PORTAL_ORIGINS:
  HOOKLINE_EGRESS_PROXY_URL:
  HOOKLINE_SOURCE_IPS:
  HOOKLINE_AWS_PRINCIPAL_ARN:
  AWS_REGION:
  HOOKLINE_STRICT_EVENT_TYPES:
  HOOKLINE_WORKER_CONCURRENCY:
  HOOKLINE_JANITOR_INTERVAL_SECONDS:
  MAIL_FROM:
  LOG_LEVEL:

x-hookline: &hookline
  build: .
  init: true
  # Hookline reads the keys, and the URLs of Postgres and Redis, from the .env in its working folder.
  working_dir: /keys
  volumes: ['keys:/keys:ro']
  environment: *settings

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
    # With `restart`, Compose stops the services before it replaces `migrate` with a new release's.
    migrate: { condition: service_completed_successfully, restart: true }
    redis: { condition: service_healthy }
  healthcheck:
    <<: *health
    test: [CMD, node, /app/docker/check-health.js, 'http://127.0.0.1:9464/readyz']

services:
  keys:
    <<: *hookline
    entrypoint: [node, /app/docker/make-keys.js]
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

  # With --profile outbox. See docs/guides/outbox.md.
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
    extra_hosts: ['host.docker.internal:host-gateway']
    depends_on:
      api: { condition: service_healthy }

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
    depends_on:
      api: { condition: service_healthy }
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
