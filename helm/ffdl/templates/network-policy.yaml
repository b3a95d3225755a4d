{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
{{- $learners := dict "matchLabels" (dict "ffdl/installation" .Release.Name) }}
{{- $api := dict "matchLabels" (include "ffdl.selector" (list . "api") | fromYaml) }}
{{- $store := dict "matchLabels" (include "ffdl.selector" (list . "store") | fromYaml) }}
# The scheduler adds a policy for each job of several learners, which lets them reach each other.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "ffdl.metadata" (list . "" "ffdl-learners") | nindent 2 }}
spec:
  podSelector: {{ toJson $learners }}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector: {{ toJson $api }} # which passes requests on to models that are served
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}] # anywhere, since DNS may be a pod or the node
    - to:
        - podSelector: {{ toJson $api }}
        - podSelector: {{ toJson $store }}
        {{- range $policy.open }}
        - ipBlock: {cidr: {{ quote . }}}
        {{- end }}
        {{- if dig "network" "outbound" true .Values.settings }}
        {{- range $all := list "0.0.0.0/0" "::/0" }}
        {{- $except := list }}
        {{- range $policy.closed }}
        {{- if eq (contains ":" .) (contains ":" $all) }}{{ $except = append $except . }}{{ end }}
        {{- end }}
        - ipBlock: {cidr: {{ quote $all }}{{ with $except }}, except: {{ toJson . }}{{ end }}}
        {{- end }}
        {{- end }}
{{- if not .Values.postgres.url }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "ffdl.metadata" (list . "postgres" "ffdl-postgres") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "ffdl.selector" (list . "postgres") | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {{- include "ffdl.selector" (list . "") | nindent 14 }}
{{- end }}
{{- end }}
