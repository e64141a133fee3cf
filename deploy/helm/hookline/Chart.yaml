apiVersion: v2
name: hookline
description: Self-hosted webhook sending. Bring your own Postgres and Redis.
version: 0.3.0
appVersion: 0.3.0
