# Weir's settings. /usr/share/doc/weir/docs/configuration.md lists them all.
data.dir: /var/lib/weir
weir.memory.limit: 1gb

# Only this machine can connect. Read docs/security.md before you change that.
bind.listeners: FLUSS://127.0.0.1:9123

# For a node of a cluster, set these before its first start.
# weir.etcd.endpoints: etcd1:2379,etcd2:2379,etcd3:2379
# tablet-server.id: 0
