# What replicas and workers have in common. It is patched into both, whatever the kind and name here.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      # The Service `gate` would otherwise set GATE_PORT to a URL, and stop the start.
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        # Otherwise each mount would open the spool's private files to the group.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: gate
          image: rag-release-gate
          env:
            - {name: GATE_CONFIG, value: /etc/gate/gate.toml}
          envFrom:
            - secretRef: {name: gate}
          # No CPU limit: throttling would show as latency.
          resources:
            requests: {cpu: "2", memory: 2Gi}
            limits: {memory: 3Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 90
          # It does not ask Redis, so an outage restarts nothing.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 10
            timeoutSeconds: 8
          volumeMounts:
            - {name: config, mountPath: /etc/gate, readOnly: true}
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          configMap: {name: gate}
        - name: tmp
          emptyDir: {sizeLimit: 256Mi}
