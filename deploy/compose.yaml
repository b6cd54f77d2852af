# docker compose -f deploy/compose.yaml up --build
# Plain text stays on this machine: the published ports are on its loopback. For others to call,
# replace --insecure by TLS and a token, as in kubernetes/.
name: arduo

x-service: &service
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 35s
  tmpfs: [/tmp]
  volumes: ["models:/models"]

services:
  syntax:
    <<: *service
    build: {context: .., dockerfile: deploy/Dockerfile, target: syntax}
    command: [--insecure]
    networks: [behind]
  embedding:
    <<: *service
    build: {context: .., dockerfile: deploy/Dockerfile, target: embedding}
    command: [--insecure]
    networks: [behind]
  regression:
    <<: *service
    build: {context: .., dockerfile: deploy/Dockerfile, target: regression}
    command: [--insecure, --syntax, "syntax:50052", --embedding, "embedding:50053", --allow-host, regression]
    depends_on: [syntax, embedding]
    networks: [default, behind]
    ports: ["127.0.0.1:50051:50051", "127.0.0.1:8080:8080"]
    # Long HTTP replies wait in /tmp, so it is on disk.
    tmpfs: []
    volumes: ["models:/models", /tmp]

networks:
  behind: {internal: true}

volumes:
  models:
