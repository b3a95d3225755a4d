{{- $services := .Values.services }}
{{- $apiPort := .Values.tls.secret | empty | ternary 80 443 }}
{{- $rows := list (list "ffdl-restapi" "api" $apiPort $services.nodePorts.api) (list "ffdl-ui" "api" $apiPort $services.nodePorts.ui) }}
{{- if not .Values.store.url }}
{{- $rows = append $rows (list "s3" "store" 80 $services.nodePorts.store) }}
{{- end }}
{{- range $rows }}
{{- $component := index . 1 }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "ffdl.metadata" (list $ $component (first .)) | nindent 2 }}
  {{- with $services.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  {{- if $services.expose_node_port }}
  type: NodePort
  externalTrafficPolicy: {{ $services.externalTrafficPolicy }}
  {{- else }}
  type: ClusterIP
  {{- end }}
  selector: {{- include "ffdl.selector" (list $ $component) | nindent 4 }}
  ports:
    - name: {{ eq (index . 2) 443 | ternary "https" "http" }}
      port: {{ index . 2 }}
      targetPort: {{ $component }}
      {{- with last . }}
      nodePort: {{ . }}
      {{- end }}
{{- end }}
