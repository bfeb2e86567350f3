# Two replicas on PostgreSQL behind a round-robin proxy. docs/deployment.md has the steps.
name: graph-os

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

x-password: &password
  DATABASE_PASSWORD: ${DATABASE_PASSWORD:?put a random one in .env}

x-settings: &settings
  <<: *password
  # Without TLS, since the network `database` does not leave this machine.
  GRAPH_SERVICE_ENDPOINTS: postgresql://graph_os@postgres/graph_os?sslmode=disable
  GRAPH_SERVICE_PASSWORD_REF: env://DATABASE_PASSWORD
  MCP_CONFIG: /etc/fleet/mcp_config.json
  MCP_PUBLIC_BASE_URL: ${PUBLIC_BASE_URL:-http://127.0.0.1:9000}
  # The only port is published on loopback. Whatever brings the network to it has to end TLS.
  MCP_TLS_TERMINATED: "true"
  LOG_FORMAT: json

x-graph-os: &graph-os
  <<: *confined
  image: graph-os:node
  pull_policy: never
  tmpfs: [/tmp]

x-replica: &replica
  <<: *graph-os
  networks: [default, database]
  stop_grace_period: 40s
  depends_on:
    admin: {condition: service_completed_successfully}
    postgres: {condition: service_healthy}

services:
  # Makes the config and the local issuer's key, once. `docker compose run --rm admin COMMAND` runs
  # any other command.
  admin:
    <<: *graph-os
    build: {context: ../.., dockerfile: docker/Dockerfile, target: with-node}
    command: [init, --profile, single-node-prod, --local-issuer]
    restart: "no"
    healthcheck: {disable: true}
    networks: [default, database]
    environment:
      <<: *settings
      LOG_FORMAT: text
    volumes:
      - admin:/var/lib/graph-os
      - ./fleet:/etc/fleet:ro
      - config:/etc/graph-os

  replica-1:
    <<: *replica
    environment:
      <<: *settings
      MCP_REPLICA_URL: http://replica-1:9000
    volumes:
      - replica-1:/var/lib/graph-os
      - ./fleet:/etc/fleet:ro
      - config:/etc/graph-os:ro
      # A child that could read the issuer's key could make anyone's token.
      - /dev/null:/etc/graph-os/issuer.key:ro

  replica-2:
    <<: *replica
    environment:
      <<: *settings
      MCP_REPLICA_URL: http://replica-2:9000
    volumes:
      - replica-2:/var/lib/graph-os
      - ./fleet:/etc/fleet:ro
      - config:/etc/graph-os:ro
      - /dev/null:/etc/graph-os/issuer.key:ro

  postgres:
    <<: *confined
    image: postgres:15-bookworm
    user: postgres
    networks: [database]
    tmpfs: [/tmp, "/var/run/postgresql:mode=1777"]
    environment:
      <<: *password
      # The image asks for one, and postgres.sql takes it away again.
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./postgres.sql:/docker-entrypoint-initdb.d/graph-os.sql:ro
    healthcheck:
      # Over TCP, since the server that the first start sets up with answers on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1]
      interval: 5s
      retries: 12

  proxy:
    <<: *confined
    image: nginx:stable
    user: nginx
    entrypoint: [nginx]
    tmpfs: [/tmp]
    ports: ["127.0.0.1:9000:8080"]
    volumes:
      - ./nginx.conf:/etc/nginx/nginx.conf:ro
    # nginx looks the replicas' addresses up when it starts.
    depends_on:
      replica-1: {condition: service_healthy, restart: true}
      replica-2: {condition: service_healthy, restart: true}

networks:
  database: {internal: true}

volumes:
  admin:
  config:
  postgres:
  replica-1:
  replica-2:
