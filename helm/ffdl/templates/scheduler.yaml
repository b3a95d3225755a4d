{{- if not .Values.backup.restore }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "ffdl.metadata" (list . "scheduler" "ffdl-scheduler") | nindent 2 }}
spec:
  replicas: {{ .Values.scheduler.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {{- include "ffdl.selector" (list . "scheduler") | nindent 6 }}
  template:
    metadata:
      labels: {{- include "ffdl.selector" (list . "scheduler") | nindent 8 }}
      annotations: {{- include "ffdl.serverAnnotations" (list . .Values.scheduler "8081" "http") | nindent 8 }}
    spec:
      {{- include "ffdl.pod" (list . .Values.scheduler 65532) | nindent 6 }}
      {{- include "ffdl.spread" (list . "scheduler") | nindent 6 }}
      serviceAccountName: ffdl-scheduler
      initContainers: {{- include "ffdl.prepare" (list . .Values.scheduler) | nindent 8 }}
      containers:
        - name: scheduler
          {{- include "ffdl.container" (list . .Values.scheduler "ffdl-server") | nindent 10 }}
          command: [ffdl-server, scheduler, --host, 0.0.0.0, --port, "8081", --config, /etc/ffdl/settings.yml]
          ports: [{name: probes, containerPort: 8081}]
          env: {{- include "ffdl.serverVariables" . | nindent 12 }}
          volumeMounts: {{- include "ffdl.serverMounts" . | nindent 12 }}
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /livez, port: probes}
            timeoutSeconds: 5
            failureThreshold: 6
      volumes: {{- include "ffdl.serverVolumes" (list .) | nindent 8 }}
{{- end }}
