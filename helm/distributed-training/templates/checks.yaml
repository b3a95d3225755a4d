{{- /* What the schema cannot say. This makes no object. */ -}}
{{- $volumes := list }}
{{- range .Values.volumes }}
{{- $volumes = append $volumes .name }}
{{- end }}

{{- $results := printf "%s/" (include "training.results" .) }}
{{- $writable := or (hasPrefix "/tmp/" $results) (hasPrefix "/var/lib/ffdl/" $results) }}
{{- range $index, $mount := .Values.volumeMounts }}
{{- if not (has $mount.name $volumes) }}
{{- fail (printf "volumeMounts[%d] names the volume %q; add that to volumes" $index $mount.name) }}
{{- end }}
{{- if and (hasPrefix (printf "%s/" (clean $mount.mountPath)) $results) (not $mount.readOnly) }}
{{- $writable = true }}
{{- end }}
{{- end }}
{{- if not $writable }}
{{- fail (printf "hyperparams.logdir is %s, which is on no writable volume; put it in one of volumeMounts" .Values.hyperparams.logdir) }}
{{- end }}

{{- range $role := list "worker" "ps" }}
{{- range $name := list "CHIEF" "RESULT_DIR" "CHECKPOINT_DIR" "FFDL_CLUSTER_KEY" }}
{{- if hasKey ((get $.Values $role).env | default dict) $name }}
{{- fail (printf "%s.env.%s is set by the chart; leave it out" $role $name) }}
{{- end }}
{{- end }}
{{- end }}
