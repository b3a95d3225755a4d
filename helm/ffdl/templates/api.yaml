{{- if not .Values.backup.restore }}
{{- $scheme := include "ffdl.apiScheme" . }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "ffdl.metadata" (list . "api" "ffdl-api") | nindent 2 }}
spec:
  replicas: {{ .Values.api.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {{- include "ffdl.selector" (list . "api") | nindent 6 }}
  template:
    metadata:
      labels: {{- include "ffdl.selector" (list . "api") | nindent 8 }}
      annotations: {{- include "ffdl.serverAnnotations" (list . .Values.api "8080" $scheme) | nindent 8 }}
    spec:
      {{- include "ffdl.pod" (list . .Values.api 65532) | nindent 6 }}
      {{- include "ffdl.spread" (list . "api") | nindent 6 }}
      automountServiceAccountToken: false
      # The most that settings.shutdown allows. The API ends itself when its own times are up.
      terminationGracePeriodSeconds: 1210
      initContainers: {{- include "ffdl.prepare" (list . .Values.api) | nindent 8 }}
      containers:
        - name: api
          {{- include "ffdl.container" (list . .Values.api "ffdl-server") | nindent 10 }}
          command: [ffdl-server, api, --host, 0.0.0.0, --port, "8080", --config, /etc/ffdl/settings.yml]
          ports: [{name: api, containerPort: 8080}]
          env: {{- include "ffdl.serverVariables" . | nindent 12 }}
          volumeMounts: {{- include "ffdl.serverMounts" . | nindent 12 }}
          # Slow to fail: all replicas fail together, as when the store restarts or a migration has begun, and their
          # 503 with its cause is better than a refused connection.
          readinessProbe:
            httpGet: {path: /readyz, port: api, scheme: {{ upper $scheme }}}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 30
          livenessProbe:
            httpGet: {path: /livez, port: api, scheme: {{ upper $scheme }}}
            timeoutSeconds: 5
            failureThreshold: 6
      volumes: {{- include "ffdl.serverVolumes" (list . "tls.crt" "tls.key") | nindent 8 }}
{{- if gt (int .Values.api.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "ffdl.metadata" (list . "api" "ffdl-api") | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "ffdl.selector" (list . "api") | nindent 6 }}
{{- end }}
{{- end }}
