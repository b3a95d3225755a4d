{{- with print (include "ffdl.oldValues" .) (include "ffdl.clashes" .) (include "ffdl.changedSecrets" .) }}
{{- fail (print "these values will not do:" (replace "\n" "\n- " .)) }}
{{- end }}
