{{/* What the pods have in common. All of them meet the Pod Security level `restricted`. */}}

{{/* The component's VALUES, and its USER */}}
{{- define "ffdl.pod" -}}
{{- $values := index . 1 -}}
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: {{ last . }}
  runAsGroup: {{ last . }}
  fsGroup: {{ last . }}
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
{{- with (first .).Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ . | quote }}
  {{- end }}
{{- end }}
{{- with $values.nodeSelector }}
nodeSelector: {{ toJson . }}
{{- end }}
{{- with $values.tolerations }}
tolerations: {{ toJson . }}
{{- end }}
{{- end }}

{{/* The component's VALUES, and an IMAGE: one of the project's by its name, or `postgres` */}}
{{- define "ffdl.container" -}}
{{- $root := first . -}}
image: {{ eq (last .) "postgres" | ternary $root.Values.postgres.image (include "ffdl.image" .) | quote }}
imagePullPolicy: {{ $root.Values.image.pullPolicy }}
resources: {{ (index . 1).resources | default dict | toJson }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{/* VARIABLE, and its KEY in the Secret */}}
{{- define "ffdl.secretVariable" -}}
- name: {{ index . 1 }}
  valueFrom: {secretKeyRef: {name: {{ include "ffdl.secretName" (first .) | quote }}, key: {{ last . }}}}
{{- end }}

{{/* Where the API is, and how to trust it. */}}
{{- define "ffdl.apiVariables" -}}
- {name: FFDL_API_URL, value: {{ include "ffdl.apiUrl" . | quote }}}
{{- if .Values.tls.privateAuthority }}
- {name: FFDL_CA_FILE, value: /etc/ffdl/ca.crt}
{{- end }}
{{- end }}

{{- define "ffdl.serverVariables" -}}
{{- $store := .Values.store -}}
- {name: TMPDIR, value: /tmp}
- name: FFDL_DATABASE_URL
  value: {{ .Values.postgres.url | default (printf "postgresql://ffdl@ffdl-postgres.%s.svc/ffdl" .Release.Namespace) | quote }}
{{ include "ffdl.secretVariable" (list . "PGPASSWORD" "database-password") }}
- {name: FFDL_STORE_URL, value: {{ $store.url | default (printf "http://s3.%s.svc" .Release.Namespace) | quote }}}
{{- with $store.region }}
- {name: FFDL_STORE_REGION, value: {{ quote . }}}
{{- end }}
{{- if $store.authority }}
- {name: FFDL_STORE_CA_FILE, value: /etc/ffdl/store-ca.crt}
{{- end }}
- {name: FFDL_STORE_ACCESS_KEY, value: {{ $store.accessKey | default "ffdl-platform" | quote }}}
{{ include "ffdl.secretVariable" (list . "FFDL_STORE_SECRET_KEY" "store-secret-key") }}
{{ include "ffdl.secretVariable" (list . "FFDL_SECRET_KEY" "secret-key") }}
{{ include "ffdl.apiVariables" . }}
{{- $variables := .Values.variables | default dict }}
{{- range $name, $value := omit $variables "no_proxy" }}
- {name: {{ quote $name }}, value: {{ quote $value }}}
{{- end }}
{{- /* No proxy stands between the parts, nor before the cluster's API server. */}}
- name: no_proxy
  value: {{ list (or $variables.no_proxy $variables.NO_PROXY) ".svc" "$(KUBERNETES_SERVICE_HOST)" | compact | join "," | quote }}
{{- end }}

{{- define "ffdl.serverMounts" -}}
- {name: settings, mountPath: /etc/ffdl, readOnly: true}
- {name: tmp, mountPath: /tmp}
{{- end }}

{{/* The KEYS of the TLS Secret that the pod needs, beside the authority */}}
{{- define "ffdl.serverVolumes" -}}
{{- $tls := (first .).Values.tls -}}
- name: settings
  projected:
    defaultMode: 0440
    sources:
      - configMap: {name: ffdl}
      {{- with concat (rest .) ($tls.privateAuthority | ternary (list "ca.crt") list) }}
      {{- if $tls.secret }}
      - secret:
          name: {{ quote $tls.secret }}
          items:
            {{- range . }}
            - {key: {{ . }}, path: {{ . }}}
            {{- end }}
      {{- end }}
      {{- end }}
- {name: tmp, emptyDir: {}}
{{- end }}

{{/* The component's VALUES. Migrations run here and not in a hook, which would come before the bundled database or
after the wait for the API. */}}
{{- define "ffdl.prepare" -}}
{{- $root := first . -}}
- name: prepare
  {{- include "ffdl.container" (append . "ffdl-server") | nindent 2 }}
  command: [ffdl-server, prepare{{ if $root.Values.secretKeyIsLost }}, --key-is-lost{{ end }}]
  env:
    {{- include "ffdl.serverVariables" $root | nindent 4 }}
    - {name: FFDL_ADMIN_NAME, value: {{ quote $root.Values.admin.name }}}
    {{- include "ffdl.secretVariable" (list $root "FFDL_ADMIN_PASSWORD" "admin-password") | nindent 4 }}
{{- end }}

{{/* The component's VALUES, and the PORT and SCHEME of its metrics. The checksum has a change of settings or of an
outside password replace the pods; it is too short to confirm a guess at one. */}}
{{- define "ffdl.serverAnnotations" -}}
{{- $root := first . -}}
{{- $given := list (include "ffdl.settings" $root) $root.Values.postgres.password $root.Values.store.secretKey -}}
{{- $given = append $given $root.Values.store.authority -}}
{{- $ours := dict "ffdl/settings" (toJson $given | sha256sum | trunc 6) "prometheus.io/scrape" "true" -}}
{{- $ours = merge $ours (dict "prometheus.io/port" (index . 2) "prometheus.io/scheme" (last .)) -}}
{{ merge dict (index . 1).podAnnotations $ours | toYaml }}
{{- end }}

{{/* COMPONENT */}}
{{- define "ffdl.spread" -}}
topologySpreadConstraints:
  - maxSkew: 1
    topologyKey: kubernetes.io/hostname
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels: {{- include "ffdl.selector" . | nindent 8 }}
{{- end }}
