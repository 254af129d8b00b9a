# The namespace is part of an address here, where a later "namespace" would not change it. This path cannot be followed,
# so kustomize stops instead, and prints it.
namespace:
  - kind: ScaledObject
    path: spec/scaleTargetRef/name/set the namespace only in an overlay below the keda component
