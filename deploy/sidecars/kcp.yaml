# Adds kubevitals to a kcp shard's pod:
#   kubectl -n kcp patch deployment kcp --patch-file deploy/sidecars/kcp.yaml
# It has no probes, so that waiting for a sync never takes the shard out of service.
spec:
  template:
    metadata:
      annotations:
        kubectl.kubernetes.io/default-container: kcp
    spec:
      containers:
        - name: kubevitals
          image: kubevitals:0.1.0
          args: [--config, "builtin:kcp"]
          env:
            - {name: OTEL_EXPORTER_OTLP_ENDPOINT, value: "http://otel-collector.observability.svc:4317"}
            - {name: KUBECONFIG, value: /etc/kubevitals/kcp/kubeconfig}
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {memory: 256Mi}
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: kubevitals-kcp, mountPath: /etc/kubevitals/kcp, readOnly: true}
      volumes:
        # Its kubeconfig must reach the shard directly, as system:masters: the front proxy refuses /clusters/*.
        - name: kubevitals-kcp
          secret: {secretName: kubevitals-kcp}
