// The hook of ../labelling-hook.ts in Pepr, with its default settings.
import { a, Capability, PeprModule } from 'pepr';

const capability = new Capability({ name: 'labels', description: 'Labels each object' });
for (const kind of [a.ConfigMap, a.CustomResourceDefinition]) {
  capability
    .When(kind)
    .IsCreatedOrUpdated()
    .Mutate((object) => object.SetLabel('reviewed', 'yes'));
}

const settings = { uuid: 'bench', onError: 'reject', alwaysIgnore: { namespaces: [] } };
new PeprModule({ description: 'bench', pepr: settings }, [capability], { deferStart: true }).start({
  port: Number(process.env.PORT),
  host: '127.0.0.1',
});
