# A small compute cloud. Like the files that people have, it leaves out fields that the real CRD requires.
apiVersion: core.openstack.org/v1beta1
kind: OpenStackControlPlane
metadata:
  name: compute
spec:
  secret: passwords
  storageClass: fast
  rabbitmq:
    templates:
      bus:
        replicas: 3
      bus-cell1:
  galera:
    templates:
      main: { storageRequest: 5Gi }
  memcached: {}
  keystone:
    template: { databaseInstance: main }
  glance:
    template:
      customServiceConfig: |
        [DEFAULT]
        debug = true
      glanceAPIs:
        edge: { replicas: 2 }
  nova:
    template:
      cellTemplates:
        cell1: { hasAPIAccess: true }
  heat:
    enabled: false
  horizon: {}
