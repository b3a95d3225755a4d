{{/* Names are fixed, as FfDL's were, so a namespace holds one release. A helper that takes a list is given the root
context and then what its comment names. */}}

{{/* COMPONENT. A pod gets these alone, so that a new version of the chart does not by itself restart it. */}}
{{- define "ffdl.selector" -}}
app.kubernetes.io/name: ffdl
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
{{- with index . 1 }}
app.kubernetes.io/component: {{ . }}
{{- end }}
{{- end }}

{{/* COMPONENT, NAME */}}
{{- define "ffdl.metadata" -}}
{{- $root := first . -}}
name: {{ index . 2 }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "ffdl.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ $root.Release.Service }}
{{- end }}

{{/* NAME, of one of the project's images */}}
{{- define "ffdl.image" -}}
{{- $root := first . -}}
{{ trimSuffix "/" $root.Values.image.registry }}/{{ last . }}:{{ $root.Values.image.tag | default $root.Chart.AppVersion }}
{{- end }}

{{- define "ffdl.secretName" -}}
{{ .Values.existingSecret | default "ffdl" }}
{{- end }}

{{/* COMPONENT */}}
{{- define "ffdl.claimName" -}}
{{ (get (first .).Values (last .)).volume.existingClaim | default (print "ffdl-" (last .)) }}
{{- end }}

{{- define "ffdl.apiScheme" -}}
{{ .Values.tls.secret | empty | ternary "http" "https" }}
{{- end }}

{{- define "ffdl.apiUrl" -}}
{{ include "ffdl.apiScheme" . }}://ffdl-restapi.{{ .Release.Namespace }}.svc
{{- end }}
