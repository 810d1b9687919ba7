# Not in the kustomization. It replays the spool on a volume that a removed replica left behind.
# Set the three marked lines, then: kubectl create -f drain-job.yaml
apiVersion: batch/v1
kind: Job
metadata:
  name: gate-drain
  namespace: gate
spec:
  ttlSecondsAfterFinished: 3600
  template:
    spec:
      restartPolicy: OnFailure
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: gate
          image: rag-release-gate:0.1.0 # yours
          args: [drain, --timeout, "600"]
          env:
            - {name: GATE_CONFIG, value: /etc/gate/gate.toml}
          envFrom:
            - secretRef: {name: gate}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/gate, readOnly: true}
            - {name: data, mountPath: /data}
      volumes:
        - name: config
          configMap:
            name: gate-HASH # from `kubectl -n gate get configmap`
        - name: data
          persistentVolumeClaim:
            claimName: data-gate-2 # the removed replica's
