# A release that the tests' operator never offered, with an image of a service that it does not deploy.
apiVersion: core.openstack.org/v1beta1
kind: OpenStackVersion
metadata:
  name: openstack
spec:
  targetVersion: 2.5.0
  customContainerImages:
    cinderVolumeImages:
      ceph: registry.example/cinder-ceph
