# NOT RUN in Docker. The tests have Compose read this file, and start a node with its arguments and settings.
#
#   docker compose -f deploy/docker/compose.yaml up --build
#
# Three nodes and one etcd, to try a cluster on one machine. Clients there use localhost:9123, and the console is at
# http://localhost:9180. Nobody has to sign in, so the ports are published on loopback only.
name: weir

x-node: &node
  image: weir
  build: {context: ../.., dockerfile: deploy/docker/Dockerfile, target: weir}
  configs: [{source: server, target: /etc/weir/server.yaml}]
  depends_on: [etcd]
  restart: unless-stopped
  stop_grace_period: 2m

services:
  etcd:
    build: {context: ../.., dockerfile: deploy/docker/Dockerfile, target: etcd}
    command:
      - --data-dir=/var/lib/etcd/weir
      - --listen-client-urls=http://0.0.0.0:2379
      - --advertise-client-urls=http://etcd:2379
      - --auto-compaction-retention=1h
    restart: unless-stopped
    volumes: [etcd:/var/lib/etcd]

  weir0:
    <<: *node
    command:
      - serve
      - --config=/etc/weir/server.yaml
      - --node-id=0
      - -Dadvertised.listeners=CLIENT://localhost:9123,INTERNAL://weir0:9122
    ports: ["127.0.0.1:9123:9123", "127.0.0.1:9180:9180", "127.0.0.1:9181:9181"]
    volumes: [weir0:/var/lib/weir, shared:/var/lib/weir-shared]

  weir1:
    <<: *node
    command:
      - serve
      - --config=/etc/weir/server.yaml
      - --node-id=1
      - -Dadvertised.listeners=CLIENT://localhost:9124,INTERNAL://weir1:9122
    ports: ["127.0.0.1:9124:9123"]
    volumes: [weir1:/var/lib/weir, shared:/var/lib/weir-shared]

  weir2:
    <<: *node
    command:
      - serve
      - --config=/etc/weir/server.yaml
      - --node-id=2
      - -Dadvertised.listeners=CLIENT://localhost:9125,INTERNAL://weir2:9122
    ports: ["127.0.0.1:9125:9123"]
    volumes: [weir2:/var/lib/weir, shared:/var/lib/weir-shared]

configs:
  server:
    content: |
      data.dir: /var/lib/weir
      weir.etcd.endpoints: etcd:2379
      bind.listeners: CLIENT://0.0.0.0:9123,INTERNAL://0.0.0.0:9122
      internal.listener.name: INTERNAL
      remote.data.dir: /var/lib/weir-shared/remote
      datalake.paimon.warehouse: /var/lib/weir-shared/paimon
      datalake.iceberg.warehouse: /var/lib/weir-shared/iceberg

volumes: {etcd: {}, weir0: {}, weir1: {}, weir2: {}, shared: {}}
