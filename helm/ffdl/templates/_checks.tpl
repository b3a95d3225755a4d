{{/* What the schema cannot say, or cannot say well. Each gives a line for each fault. */}}

{{- define "ffdl.oldValues" -}}
{{- $answers := .Files.Get "files/ffdl-values.yaml" | fromYaml -}}
{{- range $name, $value := .Values -}}
{{- $paths := list $name -}}
{{- if kindIs "map" $value -}}
{{- $paths = list -}}
{{- range keys $value | sortAlpha }}{{ $paths = append $paths (print $name "." .) }}{{ end -}}
{{- end -}}
{{- range without $paths "lcm.shared_volume_storage_class" -}}
{{- if hasKey $answers $name }}
{{ . }} is a value of FfDL's charts. In its place: {{ get $answers . | default (get $answers $name) }}
{{- end -}}
{{- end -}}
{{- end -}}
{{- if ne (.Values.namespace | default .Release.Namespace) .Release.Namespace }}
namespace is {{ .Values.namespace }}, but Helm's is {{ .Release.Namespace }}; add --namespace {{ .Values.namespace }}
{{- end -}}
{{- end }}

{{- define "ffdl.clashes" -}}
{{- $v := .Values -}}
{{- if regexMatch "^[a-z]+://[^/@]*:[^/]*@|[?&]password=" $v.postgres.url }}
postgres.url holds a password, which would stand in every pod's description; give it as postgres.password
{{- end -}}
{{- if not (regexMatch "^(postgres(ql)?://.+)?$" $v.postgres.url) }}
postgres.url is no address; write postgresql://USER@HOST/NAME
{{- end -}}
{{- if and $v.postgres.url (not $v.postgres.password) (not $v.existingSecret) }}
postgres.url needs postgres.password, or an existingSecret
{{- end -}}
{{- if and $v.postgres.password (not $v.postgres.url) }}
postgres.password is for an outside database, so it needs postgres.url; the bundled one's is generated
{{- end -}}
{{- if and $v.store.url (not (and $v.store.accessKey (or $v.store.secretKey $v.existingSecret))) }}
store.url needs store.accessKey, and store.secretKey or an existingSecret
{{- end -}}
{{- range list "region" "authority" "accessKey" "secretKey" -}}
{{- if and (get $v.store .) (not $v.store.url) }}
store.{{ . }} is for an outside store, so it needs store.url; the bundled one's keys are generated
{{- end -}}
{{- end -}}
{{- if contains "PRIVATE KEY" ($v.store.authority | default "") }}
store.authority holds a private key; give the authority's certificate alone
{{- end -}}
{{- if and $v.store.url $v.ingress.storeHost }}
ingress.storeHost is for the bundled store, and store.url names an outside one; keep one of them
{{- end -}}
{{- if and $v.existingSecret (or $v.secretKey $v.admin.password $v.postgres.password $v.store.secretKey) }}
existingSecret takes the place of secretKey, admin.password, postgres.password and store.secretKey; leave those out
{{- end -}}
{{- if and $v.secretKey (lt (len $v.secretKey) 32) }}
secretKey is too short; give at least 32 random characters
{{- end -}}
{{- if or (gt (len $v.admin.password) 1024) (regexMatch "[\r\n]" $v.admin.password) }}
admin.password must be one line of up to 1,024 bytes
{{- end -}}
{{- if and $v.tls.privateAuthority (not $v.tls.secret) }}
tls.privateAuthority needs tls.secret
{{- end -}}
{{- if and (or $v.backup.schedule $v.backup.restore) (not $v.backup.claim) }}
backup.schedule and backup.restore need backup.claim
{{- end -}}
{{- if and $v.backup.restore (not $v.secretKey) (not $v.existingSecret) }}
backup.restore needs secretKey, which is the text of the backup's file secret-key
{{- end -}}
{{- range $name, $port := $v.services.nodePorts -}}
{{- if and $port (not $v.services.expose_node_port) }}
services.nodePorts.{{ $name }} needs services.expose_node_port
{{- end -}}
{{- end -}}
{{- if and $v.store.url $v.networkPolicy.enabled (not $v.networkPolicy.open) (not (dig "network" "outbound" true $v.settings)) }}
settings.network.outbound: false would keep jobs from store.url; list the store's addresses in networkPolicy.open
{{- end -}}
{{- end }}

{{/* The database depends on these, so a new value would only make the Secret wrong. */}}
{{- define "ffdl.changedSecrets" -}}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace "ffdl").data | default dict -}}
{{- $key := get $kept "secret-key" | b64dec -}}
{{- $password := get $kept "admin-password" | b64dec -}}
{{- if and $key .Values.secretKey (ne $key .Values.secretKey) (not .Values.secretKeyIsLost) }}
secretKey differs from the one in use, which alone opens the stored jobs' secrets; leave it out, or set secretKeyIsLost
{{- end -}}
{{- if and $password .Values.admin.password (ne $password .Values.admin.password) }}
admin.password sets only the first password; leave it out, and change that with `ffdl password`
{{- end -}}
{{- end }}
