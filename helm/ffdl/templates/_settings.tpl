{{/* The server's configuration: the operator's, over what follows from the other values. */}}
{{- define "ffdl.settings" -}}
{{- $kube := dict "installation" .Release.Name "owner" "ffdl" "pull_secrets" (.Values.image.pullSecrets | default list) -}}
{{- $_ := set $kube "runner_image" (include "ffdl.image" (list . "ffdl-server")) -}}
{{- $_ = set $kube "learner_image" (include "ffdl.image" (list . "ffdl-learner")) -}}
{{- $_ = set $kube "network_policy" .Values.networkPolicy.enabled -}}
{{- if dig "images" "pull" true .Values.settings -}}
{{- $_ = set $kube "pull_policy" .Values.image.pullPolicy -}}
{{- end -}}
{{- with (.Values.lcm).shared_volume_storage_class | default .Values.shared_volume_storage_class -}}
{{- $_ = set $kube "shared_storage" (dict "class" .) -}}
{{- end -}}
{{- if .Values.tls.privateAuthority -}}
{{- $_ = set $kube "api_ca_secret" .Values.tls.secret -}}
{{- end -}}
{{- $ours := dict "kubernetes" $kube -}}
{{- if .Values.tls.secret -}}
{{- $tls := dict "certificate" "/etc/ffdl/tls.crt" "key" "/etc/ffdl/tls.key" -}}
{{- $_ = set $ours "api" (dict "tls" $tls) -}}
{{- end -}}
{{ mergeOverwrite $ours (deepCopy .Values.settings) | toYaml }}
{{- end }}

{{/* The part of it that the store reads, so that no other change restarts the store. */}}
{{- define "ffdl.storeSettings" -}}
{{ pick .Values.settings "server_log" "retention" | toYaml }}
{{- end }}
