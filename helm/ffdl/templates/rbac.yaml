{{- /* Only the scheduler talks to Kubernetes. It can read no Secret; what it makes beside a pod goes with that pod. */}}
{{- $metadata := include "ffdl.metadata" (list . "scheduler" "ffdl-scheduler") }}
{{- $subjects := list (dict "kind" "ServiceAccount" "name" "ffdl-scheduler" "namespace" .Release.Namespace) }}
{{- $wideName := print "ffdl-scheduler-" .Release.Namespace }}
{{- $wide := omit (include "ffdl.metadata" (list . "scheduler" $wideName) | fromYaml) "namespace" }}
apiVersion: v1
kind: ServiceAccount
metadata: {{- nindent 2 $metadata }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- nindent 2 $metadata }}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [create, list, watch, delete]}
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
  - {apiGroups: [""], resources: [services], verbs: [create, delete]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [ffdl], verbs: [get]}
  {{- if .Values.networkPolicy.enabled }}
  - {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [create]}
  {{- end }}
  {{- if include "ffdl.settings" . | fromYaml | dig "kubernetes" "shared_storage" "class" "" }}
  - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [create]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- nindent 2 $metadata }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ffdl-scheduler}
subjects: {{ toJson $subjects }}
---
# To know what each node has left beside other workloads.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{- toYaml $wide | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [nodes, pods], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {{- toYaml $wide | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $wideName }}}
subjects: {{ toJson $subjects }}
