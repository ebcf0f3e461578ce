# One replica with its PostgreSQL and S3, reached on this machine's loopback. docs/install.md has the steps.
name: ice

services:
  ice:
    build: .
    restart: unless-stopped
    stop_grace_period: 135s
    ports: ["127.0.0.1:7420:7420", "127.0.0.1:7421:7421"]
    environment:
      ICE_PUBLIC_URL: ${ICE_PUBLIC_URL:-http://127.0.0.1:7421}
      # The ports are published on loopback only. To serve others, put a TLS proxy before them.
      ICE_BEHIND_TLS_PROXY: "true"
      ICE_ALLOW_RANGES: ${ICE_ALLOW_RANGES:-}
      ICE_DATABASE_URL: postgres://ice_runtime:${RUNTIME_PASSWORD:?see docs/install.md}@postgres/ice
      ICE_ENCRYPTION_KEY: ${ENCRYPTION_KEY:?see docs/install.md}
      ICE_S3_ENDPOINT: http://s3:8333
      ICE_S3_BUCKET: ice-catalogs
      ICE_S3_ACCESS_KEY: ice
      ICE_S3_SECRET_KEY: ${S3_SECRET:?see docs/install.md}
    depends_on:
      owner: { condition: service_completed_successfully }
      bucket: { condition: service_completed_successfully }

  # Only this service has the owner's password: it migrates, and runs bootstrap.
  owner:
    build: .
    command: [migrate]
    environment:
      ICE_OWNER_DATABASE_URL: postgres://ice_owner:${OWNER_PASSWORD:?see docs/install.md}@postgres/ice
    depends_on:
      postgres: { condition: service_healthy }

  postgres:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see docs/install.md}
    configs: [{ source: roles, target: /docker-entrypoint-initdb.d/roles.sql }]
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      # By TCP, which is off while the image runs its first-time scripts.
      test: [CMD, pg_isready, --host, 127.0.0.1]
      interval: 2s
      retries: 60

  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    command: [server, -dir=/data, -ip=s3, -ip.bind=0.0.0.0, -s3, -master.telemetry=false, -master.volumeSizeLimitMB=1024, -volume.max=0]
    environment:
      AWS_ACCESS_KEY_ID: ice
      AWS_SECRET_ACCESS_KEY: ${S3_SECRET}
    volumes: ["s3:/data"]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]
      interval: 2s
      retries: 60

  bucket:
    image: chrislusf/seaweedfs:4.18
    entrypoint: [sh, -c, "echo 's3.bucket.create -name ice-catalogs' | weed shell -master=s3:9333"]
    depends_on:
      s3: { condition: service_healthy }

configs:
  roles:
    content: |
      CREATE ROLE ice_owner LOGIN PASSWORD '${OWNER_PASSWORD}';
      CREATE ROLE ice_runtime LOGIN PASSWORD '${RUNTIME_PASSWORD}';
      CREATE DATABASE ice OWNER ice_owner;

volumes:
  postgres:
  s3:
