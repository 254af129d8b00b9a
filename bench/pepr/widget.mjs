// The Widget job in Pepr, with its default settings.
import { setTimeout } from 'node:timers/promises';
import { a, Capability, K8s, kind, PeprModule, RegisterKind } from 'pepr';

class Widget extends a.GenericKind {}
RegisterKind(Widget, { group: 'bench.example.com', version: 'v1', kind: 'Widget', plural: 'widgets' });

const capability = new Capability({ name: 'widgets', description: 'Keeps a ConfigMap for each Widget' });
capability
  .When(Widget)
  .IsCreatedOrUpdated()
  .Reconcile(async ({ apiVersion, metadata, spec, status }) => {
    const { name, namespace, uid, generation } = metadata;
    // Pepr has no generation filter, so without this each status write would cause another run.
    if (seen.get(uid) === generation && status?.observedGeneration === generation) return;
    if (spec.delayMs) await setTimeout(spec.delayMs);
    const ownerReferences = [{ apiVersion, kind: 'Widget', name, uid, controller: true }];
    await K8s(kind.ConfigMap).Apply(
      { metadata: { name, namespace, ownerReferences }, data: { value: spec.value } },
      { force: true },
    );
    await K8s(Widget).PatchStatus({ metadata: { name, namespace }, status: { observedGeneration: generation } });
    seen.set(uid, generation);
  });
const seen = new Map();

const settings = { uuid: 'bench', onError: 'reject', alwaysIgnore: { namespaces: [] } };
new PeprModule({ description: 'bench', pepr: settings }, [capability], { deferStart: true }).start({
  port: 0,
  host: '127.0.0.1',
});
