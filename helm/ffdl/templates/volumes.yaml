{{- range $component := list "postgres" "store" }}
{{- $values := get $.Values $component }}
{{- if not (or $values.url $values.volume.existingClaim) }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "ffdl.metadata" (list $ $component (include "ffdl.claimName" (list $ $component))) | nindent 2 }}
  annotations: {helm.sh/resource-policy: keep}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: {{ quote $values.volume.size }}}}
  {{- with $values.volume.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
{{- end }}
{{- end }}
