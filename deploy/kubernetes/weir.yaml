# NOT RUN on Kubernetes. The tests check this file against its schemas, and start a node with its arguments, settings
# and probes.
#
# Three nodes, for Kubernetes 1.28 or later. Before `kubectl apply -f`:
#   - build deploy/docker/Dockerfile, push the image, and put its name below;
#   - run an etcd (docs/etcd.md), and name it in weir.etcd.endpoints;
#   - turn on signing in (docs/security.md). Until then any pod can read and write everything.
# Clients in the cluster use weir:9123.
apiVersion: v1
kind: ConfigMap
metadata:
  name: weir
data:
  server.yaml: |
    data.dir: /var/lib/weir/data
    bind.listeners: FLUSS://0.0.0.0:9123
    weir.etcd.endpoints: etcd:2379
    weir.memory.limit: 3gb
    # Without this it takes a thread for each core of the machine, whatever the pod's share.
    weir.threads: 2
    weir.sql.threads: 2
    weir.logging.format: json
    weir.http.allowed-hosts: "*.svc,*.svc.cluster.local"
    # Nothing is tiered until these name storage that all nodes share.
    # remote.data.dir: s3://BUCKET/weir
    # datalake.iceberg.warehouse: s3://BUCKET/iceberg
---
# Gives each node a name. Its peers must reach it before it is ready.
apiVersion: v1
kind: Service
metadata:
  name: weir-nodes
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: weir}
  ports: [{name: fluss, port: 9123}]
---
apiVersion: v1
kind: Service
metadata:
  name: weir
spec:
  selector: {app.kubernetes.io/name: weir}
  ports: [{name: fluss, port: 9123}, {name: http, port: 9180}, {name: flight, port: 9181}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: weir
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: weir}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: weir
spec:
  serviceName: weir-nodes
  replicas: 3
  # After all have stopped, a node is not ready until the others are back.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/name: weir}
  template:
    metadata:
      labels: {app.kubernetes.io/name: weir}
    spec:
      terminationGracePeriodSeconds: 120
      automountServiceAccountToken: false
      # Their variables would start with WEIR_.
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, runAsUser: 9123, fsGroup: 9123, fsGroupChangePolicy: OnRootMismatch}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: weir}
      containers:
        - name: weir
          image: weir:0.1.0
          args:
            - serve
            - --config=/etc/weir/server.yaml
            - --node-id=$(NODE_ID)
            - -Dadvertised.listeners=FLUSS://$(POD_NAME).weir-nodes.$(NAMESPACE).svc:9123
          env:
            - name: NODE_ID
              valueFrom: {fieldRef: {fieldPath: "metadata.labels['apps.kubernetes.io/pod-index']"}}
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
          ports:
            - {name: fluss, containerPort: 9123}
            - {name: http, containerPort: 9180}
            - {name: flight, containerPort: 9181}
          startupProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 2, failureThreshold: 150}
          livenessProbe: {httpGet: {path: /healthz, port: http}, timeoutSeconds: 5, failureThreshold: 6}
          # A rolling update goes on to the next node only once this one's replicas have caught up.
          readinessProbe: {httpGet: {path: "/readyz?in-sync", port: http}, periodSeconds: 5, timeoutSeconds: 5}
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/weir}
            - {name: settings, mountPath: /etc/weir}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: settings, configMap: {name: weir}}
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 100Gi}
