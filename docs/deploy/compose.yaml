# Untested. A server, two more workers and PostgreSQL.
name: skillmill

x-skillmill: &skillmill
  build: {context: ../.., dockerfile: docs/deploy/Dockerfile}
  environment:
    SKILLMILL_DATABASE_URL: postgres://postgres:${POSTGRES_PASSWORD:?}@database/skillmill
    SKILLMILL_SECRET_KEY: ${SKILLMILL_SECRET_KEY:?}
    SKILLMILL_MODEL_URL: ${SKILLMILL_MODEL_URL:-}
    SKILLMILL_MODEL: ${SKILLMILL_MODEL:-}
    SKILLMILL_MODEL_KEY: ${SKILLMILL_MODEL_KEY:-}
  volumes: [home:/data, cache:/cache]
  depends_on: {database: {condition: service_healthy}}
  restart: unless-stopped
  stop_grace_period: 75s

services:
  database:
    image: pgvector/pgvector:pg18
    environment:
      POSTGRES_DB: skillmill
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: [database:/var/lib/postgresql]
    healthcheck: {test: pg_isready -h localhost -U postgres, interval: 2s, retries: 30}
    restart: unless-stopped

  server:
    <<: *skillmill
    ports: ["127.0.0.1:8470:8470"]
    healthcheck: {test: "curl -fsS http://localhost:8470/readyz", start_period: 5m}

  worker:
    <<: *skillmill
    command: worker
    deploy: {replicas: 2}

volumes: {database: {}, home: {}, cache: {}}
