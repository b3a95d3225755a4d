{{- if not .Values.postgres.url }}
{{- $values := .Values.postgres }}
apiVersion: v1
kind: Service
metadata: {{- include "ffdl.metadata" (list . "postgres" "ffdl-postgres") | nindent 2 }}
spec:
  selector: {{- include "ffdl.selector" (list . "postgres") | nindent 4 }}
  ports: [{name: postgres, port: 5432}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "ffdl.metadata" (list . "postgres" "ffdl-postgres") | nindent 2 }}
spec:
  serviceName: ffdl-postgres
  podManagementPolicy: Parallel # or a pod that cannot start would hold up the upgrade that mends it
  selector:
    matchLabels: {{- include "ffdl.selector" (list . "postgres") | nindent 6 }}
  template:
    metadata:
      labels: {{- include "ffdl.selector" (list . "postgres") | nindent 8 }}
      {{- with $values.podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      {{- include "ffdl.pod" (list . $values 999) | nindent 6 }}
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 120
      {{- if not .Values.existingSecret }}
      initContainers:
        # See secret.yaml.
        - name: keep-secrets
          {{- include "ffdl.container" (list . $values "postgres") | nindent 10 }}
          command: [sh, -c, {{ .Files.Get "files/keep-secrets.sh" | toJson }}]
          env:
            {{- include "ffdl.secretVariable" (list . "ADMIN_PASSWORD" "admin-password") | nindent 12 }}
            {{- include "ffdl.secretVariable" (list . "DATABASE_PASSWORD" "database-password") | nindent 12 }}
            {{- include "ffdl.secretVariable" (list . "SECRET_KEY" "secret-key") | nindent 12 }}
          volumeMounts: [{name: data, mountPath: /volume}]
      {{- end }}
      containers:
        - name: postgres
          {{- include "ffdl.container" (list . $values "postgres") | nindent 10 }}
          args:
            - postgres
            {{- range $name, $value := $values.parameters }}
            - {{ printf "--%s=%s" $name (kindIs "string" $value | ternary $value (toJson $value)) | quote }}
            {{- end }}
          ports: [{name: postgres, containerPort: 5432}]
          env:
            - {name: PGDATA, value: /var/lib/postgresql/data/pgdata}
            - {name: POSTGRES_USER, value: ffdl}
            - {name: POSTGRES_DB, value: ffdl}
            {{- include "ffdl.secretVariable" (list . "POSTGRES_PASSWORD" "database-password") | nindent 12 }}
          volumeMounts:
            - {name: data, mountPath: /var/lib/postgresql/data}
            - {name: socket, mountPath: /var/run/postgresql}
            - {name: shm, mountPath: /dev/shm}
            - {name: tmp, mountPath: /tmp}
          # By TCP, on which the server that makes a new database does not listen. There is no liveness probe, since a
          # restart would only begin a slow recovery again.
          startupProbe:
            exec: &answers {command: [pg_isready, --quiet, --host, 127.0.0.1, --username, ffdl]}
            periodSeconds: 1
            timeoutSeconds: 10
            failureThreshold: 86400
          readinessProbe:
            exec: *answers
            timeoutSeconds: 10
      volumes:
        - {name: data, persistentVolumeClaim: {claimName: {{ include "ffdl.claimName" (list . "postgres") | quote }}}}
        - {name: socket, emptyDir: {}}
        - {name: shm, emptyDir: {medium: Memory}}
        - {name: tmp, emptyDir: {}}
{{- end }}
