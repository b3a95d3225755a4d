{{- $ingress := .Values.ingress }}
{{- $apiPort := .Values.tls.secret | empty | ternary 80 443 }}
{{- range list (list "ffdl-restapi" $ingress.host $apiPort) (list "s3" $ingress.storeHost 80) }}
{{- if index . 1 }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "ffdl.metadata" (list $ "" (first .)) | nindent 2 }}
  {{- with $ingress.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  {{- with $ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- if $ingress.tlsSecret }}
  tls: [{hosts: [{{ index . 1 | quote }}], secretName: {{ quote $ingress.tlsSecret }}}]
  {{- end }}
  rules:
    - host: {{ index . 1 | quote }}
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: {{ first . }}, port: {number: {{ last . }}}}}}
{{- end }}
{{- end }}
