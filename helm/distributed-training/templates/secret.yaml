{{- /* Only a process that knows this may join. It is drawn once, and kept across upgrades. */ -}}
{{- $name := printf "%s-cluster" (include "training.name" .) }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  labels: {{- include "training.labels" . | nindent 4 }}
data:
  key: {{ lookup "v1" "Secret" .Release.Namespace $name | dig "data" "key" (randAlphaNum 32 | b64enc) }}
