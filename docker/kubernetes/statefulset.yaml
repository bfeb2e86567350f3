# A StatefulSet, so that audit records that a pod had not yet shipped are there for its successor.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: graph-os
spec:
  replicas: 2
  serviceName: graph-os-replicas
  podManagementPolicy: Parallel
  minReadySeconds: 5
  selector:
    matchLabels: {app.kubernetes.io/name: graph-os}
  template:
    metadata:
      labels: {app.kubernetes.io/name: graph-os}
    spec:
      # Children could read the token.
      automountServiceAccountToken: false
      enableServiceLinks: false
      # The wait below, 20 s for calls in flight, and time to stop children and ship the journal.
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        # Otherwise each start opens the state folder to the group.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: graph-os}
      containers:
        - name: graph-os
          image: graph-os
          env:
            # With no CPU limit, `auto` would count the node's CPUs.
            - {name: ACTOR_THREADS, value: "1"}
            - {name: ACTOR_SESSION_POOL, value: "1"}
            - {name: ACTOR_CATALOG_POOL, value: "1"}
            - {name: ACTOR_STORAGE_POOL, value: "2"}
          ports:
            - {name: http, containerPort: 9000}
          startupProbe:
            httpGet: {path: /health, port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /health, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /health/ready, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          lifecycle:
            # graph-os stops accepting on SIGTERM, so the Service has to drop the pod first.
            preStop:
              exec: {command: [sleep, "5"]}
          # Stdio children count too.
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/graph-os}
            - {name: config, mountPath: /etc/graph-os, readOnly: true}
            - {name: fleet, mountPath: /etc/fleet, readOnly: true}
            - {name: secrets, mountPath: /etc/secrets, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          configMap: {name: graph-os-config}
        - name: fleet
          configMap: {name: graph-os-fleet}
        - name: secrets
          secret: {secretName: graph-os, defaultMode: 0440}
        - name: tmp
          emptyDir: {sizeLimit: 1Gi}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
