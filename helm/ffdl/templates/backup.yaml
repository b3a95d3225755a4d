{{- /* COMMAND. It runs in the store's image, which has PostgreSQL's clients. */}}
{{- define "ffdl.backupJob" -}}
{{- $root := first . -}}
backoffLimit: 2
template:
  metadata:
    labels: {{- include "ffdl.selector" (list $root "backup") | nindent 6 }}
  spec:
    {{- include "ffdl.pod" (list $root $root.Values.scheduler 65532) | nindent 4 }}
    restartPolicy: Never
    automountServiceAccountToken: false
    containers:
      - name: backup
        {{- include "ffdl.container" (list $root $root.Values.scheduler "ffdl-store") | nindent 8 }}
        command: {{ last . | toJson }}
        env: {{- include "ffdl.serverVariables" $root | nindent 10 }}
        volumeMounts:
          {{- include "ffdl.serverMounts" $root | nindent 10 }}
          - {name: backups, mountPath: /backups}
    volumes:
      {{- include "ffdl.serverVolumes" (list $root) | nindent 6 }}
      - {name: backups, persistentVolumeClaim: {claimName: {{ quote $root.Values.backup.claim }}}}
{{- end }}

{{- $backup := .Values.backup }}
{{- if $backup.restore }}
{{- $command := list "sh" "-c" (.Files.Get "files/restore.sh") "restore.sh" (print "/backups/" $backup.restore) }}
apiVersion: batch/v1
kind: Job
metadata: {{- include "ffdl.metadata" (list . "backup" "ffdl-restore") | nindent 2 }}
spec: {{- include "ffdl.backupJob" (list . $command) | nindent 2 }}
{{- else if $backup.claim }}
{{- $command := list "sh" "-c" (.Files.Get "files/backup.sh") "backup.sh" (toString $backup.keep) }}
{{- $command = .Values.store.url | empty | ternary (append $command "--all-buckets") $command }}
apiVersion: batch/v1
kind: CronJob
metadata: {{- include "ffdl.metadata" (list . "backup" "ffdl-backup") | nindent 2 }}
spec:
  schedule: {{ $backup.schedule | default "@yearly" | quote }}
  suspend: {{ empty $backup.schedule }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec: {{- include "ffdl.backupJob" (list . $command) | nindent 6 }}
{{- end }}
