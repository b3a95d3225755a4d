{{- /* Each secret is the one given, or else the one in use, or else new. An uninstall removes the Secret, so the bundled
database keeps a copy on its volume, and an install that finds that volume has a job fetch the copy. An outside database
has no such place, and its Secret is left behind. */}}
{{- if not .Values.existingSecret }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace "ffdl").data | default dict }}
{{- $claim := include "ffdl.claimName" (list . "postgres") }}
{{- $onVolume := and (not .Values.postgres.url) (lookup "v1" "PersistentVolumeClaim" .Release.Namespace $claim) }}
{{- $given := dict "secret-key" .Values.secretKey "admin-password" .Values.admin.password }}
{{- $given = merge $given (dict "database-password" .Values.postgres.password "store-secret-key" .Values.store.secretKey) }}
{{- $missing := list }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "ffdl.metadata" (list . "" "ffdl") | nindent 2 }}
  {{- if .Values.postgres.url }}
  annotations: {helm.sh/resource-policy: keep}
  {{- end }}
data:
  {{- range $key := list "admin-password" "database-password" "secret-key" "store-secret-key" }}
  {{- $value := get $given $key | default (get $kept $key | b64dec) }}
  {{- if and $onVolume (not $value) (ne $key "store-secret-key") }}
  {{- $missing = append $missing $key }}
  {{- else }}
  {{ $key }}: {{ $value | default (randAlphaNum (eq $key "admin-password" | ternary 24 48)) | b64enc }}
  {{- end }}
  {{- end }}
{{- if $missing }}
{{ include "ffdl.recovery" (list . $claim $missing) }}
{{- end }}
{{- end }}
