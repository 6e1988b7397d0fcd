# partitiond and Prometheus on one machine. Both are published on its loopback address only.
name: partitiond

services:
  partitiond:
    image: partitiond
    build: ../..
    command:
      - --listen=0.0.0.0:50051
      # The image's health check asks here.
      - --listen=unix:/run/partitiond/api.sock
      - --allow-plaintext
    ports:
      - 127.0.0.1:50051:50051
    volumes:
      - socket:/run/partitiond
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    mem_limit: 576m
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - ../prometheus:/etc/prometheus:ro
      - samples:/prometheus
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped

volumes:
  socket:
  samples:
