{{- if not .Values.store.url }}
{{- $values := .Values.store }}
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "ffdl.metadata" (list . "store" "ffdl-store") | nindent 2 }}
spec:
  serviceName: s3
  podManagementPolicy: Parallel # or a pod that cannot start would hold up the upgrade that mends it
  selector:
    matchLabels: {{- include "ffdl.selector" (list . "store") | nindent 6 }}
  template:
    metadata:
      labels: {{- include "ffdl.selector" (list . "store") | nindent 8 }}
      {{- $ours := dict "ffdl/settings" (include "ffdl.storeSettings" . | sha256sum | trunc 6) }}
      annotations: {{ merge $ours ($values.podAnnotations | default dict) | toJson }}
    spec:
      {{- include "ffdl.pod" (list . $values 65532) | nindent 6 }}
      automountServiceAccountToken: false
      containers:
        - name: store
          {{- include "ffdl.container" (list . $values "ffdl-store") | nindent 10 }}
          command: [ffdl-server, store, --state, /var/lib/ffdl/state, --host, 0.0.0.0, --config, /etc/ffdl/store.yml]
          ports: [{name: store, containerPort: 9000}]
          env:
            {{- include "ffdl.secretVariable" (list . "FFDL_STORE_SECRET_KEY" "store-secret-key") | nindent 12 }}
            {{- include "ffdl.apiVariables" . | nindent 12 }}
          volumeMounts:
            {{- include "ffdl.serverMounts" . | nindent 12 }}
            - {name: data, mountPath: /var/lib/ffdl}
          # It looks at every object before it serves, however long that takes.
          startupProbe:
            httpGet: &answers {path: /healthcheck, port: store}
            periodSeconds: 1
            failureThreshold: 86400
          livenessProbe:
            httpGet: *answers
            timeoutSeconds: 30
            periodSeconds: 30
            failureThreshold: 6
      volumes:
        {{- include "ffdl.serverVolumes" (list .) | nindent 8 }}
        - {name: data, persistentVolumeClaim: {claimName: {{ include "ffdl.claimName" (list . "store") | quote }}}}
{{- end }}
