# Also the owner of every job's pods, which therefore go when the release does.
apiVersion: v1
kind: ConfigMap
metadata: {{- include "ffdl.metadata" (list . "" "ffdl") | nindent 2 }}
data:
  settings.yml: | {{- include "ffdl.settings" . | nindent 4 }}
  store.yml: | {{- include "ffdl.storeSettings" . | nindent 4 }}
  {{- with .Values.store.authority }}
  store-ca.crt: {{ quote . }}
  {{- end }}
