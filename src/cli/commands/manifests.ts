import { Command, InvalidArgumentError, Option } from 'commander';
import manifest from '../../../package.json' with { type: 'json' };
import { crdsOf } from '../../engine/manifests/crds.ts';
import { EXTRAS, type InstallChoices } from '../../engine/manifests/choices.ts';
import { chartOf, writeChart } from '../../engine/manifests/helm/chart.ts';
import { caveatsOf, engineObjects, extraParts, NEVER_PRUNED, ownNamespace } from '../../engine/manifests/install.ts';
import { endpointOf, layoutOf, YAML_NAME } from '../../engine/manifests/layout.ts';
import { LAYOUTS } from '../../engine/manifests/values.ts';
import { SetupError } from '../../model/resource/errors.ts';
import { toWire } from '../../model/resource/merge-patch.ts';
import { toYaml } from '../../toolkit/yaml.ts';
import { controllersArgument, namespaceOption, parseNamespace, parseObjectName, parserOf } from '../arguments.ts';
import { matching, WEBHOOK_URL } from '../../engine/option-rules.ts';
import { builtins } from '../builtins.ts';
import { loadControllers } from '../load.ts';

const MAX_NAMESPACE_LENGTH = 63;

type Extra = (typeof EXTRAS)[number];

interface ManifestFlags {
  format: 'yaml' | 'helm';
  out?: string;
  chartVersion: string;
  only?: 'crds' | 'namespace' | 'engine';
  layout: (typeof LAYOUTS)[number];
  with?: Extra[];
  installNamespace?: string;
  namespace?: string[];
  image: string;
  workers: number;
  env?: Record<string, string>;
  envSecret?: string;
  redisSecret?: string;
  redisCaSecret?: string;
  valkeyImage: string;
  webhookUrl?: string;
}

const HELP = `
Examples:
  evenkeel manifests designate --image "$IMAGE" --format helm --out chart
  evenkeel manifests designate --image "$IMAGE" | kubectl apply --server-side -f -
  evenkeel manifests src/controller.ts --image "$IMAGE" --namespace team-a --env LOG_LEVEL=debug
  evenkeel manifests designate --only crds`;

const parseImage = parserOf(matching(String.raw`\w[\w.:/@-]*`, 'Write it as REGISTRY/NAME:TAG.'));

const parseVersion = parserOf(matching(String.raw`\d+\.\d+\.\d+([-+][\w.+-]+)?`, 'Write it as 1.2.3.'));

function parseCount(text: string): number {
  if (/^\d{1,4}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Write a whole number from 0 to 9999.');
}

function parseVariable(text: string, earlier: Record<string, string> | undefined): Record<string, string> {
  const [, name, value] = /^([A-Za-z_]\w*)=(.*)$/s.exec(text) ?? [];
  if (name) return { ...earlier, [name]: value! };
  throw new InvalidArgumentError('Write it as NAME=VALUE.');
}

function parseExtras(text: string, earlier: Extra[] | undefined): Extra[] {
  const names = text.split(',').map((name) => name.trim()) as Extra[];
  if (names.every((name) => EXTRAS.includes(name))) return [...(earlier ?? []), ...names];
  throw new InvalidArgumentError(`Choose from ${EXTRAS.join(', ')}.`);
}

export function manifestsCommand(): Command {
  const command = new Command('manifests');
  return (
    command
      .description('print the YAML, or write the Helm chart, that installs these controllers')
      .addArgument(controllersArgument())
      .addOption(new Option('--format <format>').choices(['yaml', 'helm']).default('yaml'))
      .option('--out <folder>', 'where to write the chart, whose values start from the other flags')
      .option('--chart-version <version>', "the chart's version", parseVersion, manifest.version)
      .addOption(
        new Option('--only <part>', 'print just the CRDs, the namespace, or all the rest').choices([
          'crds',
          'namespace',
          'engine',
        ]),
      )
      .addOption(
        new Option('--layout <name>', 'small is one pod, and ha has three Valkeys with Sentinel')
          .choices(LAYOUTS)
          .default('standard'),
      )
      .option('--with <names>', `any of ${EXTRAS.join(', ')}; repeat it, or use commas`, parseExtras)
      // A name without a registry would be looked up on Docker Hub. Nobody else can publish under `localhost`.
      .option('--image <image>', 'the image that you built', parseImage, `localhost/evenkeel:${manifest.version}`)
      .option(
        '--install-namespace <name>',
        'install into this namespace, which must exist; default: evenkeel-NAME, which is created',
        parseNamespace,
      )
      .addOption(namespaceOption('work, and hold rights, only in these namespaces'))
      .option('--workers <count>', 'how many workers', parseCount, 2)
      .option('--env <name=value>', 'a variable for gateways and workers; repeat it for more', parseVariable)
      .option('--env-secret <name>', 'a Secret whose keys become variables too', parseObjectName)
      .option('--redis-secret <name>', 'a Secret with the REDIS_URL of an outside Redis', parseObjectName)
      .option('--redis-ca-secret <name>', "a Secret with that Redis's ca.crt", parseObjectName)
      .addOption(
        new Option('--valkey-image <image>', "the image of the install's own Valkey")
          .argParser(parseImage)
          .default('docker.io/valkey/valkey:9.1.0-alpine')
          .conflicts('redisSecret'),
      )
      .option(
        '--webhook-url <url>',
        'with --only crds: gateways at this address convert between versions',
        parserOf(WEBHOOK_URL),
      )
      .addHelpText('after', HELP)
      .action(async (names: string[], flags: ManifestFlags) => {
        await writeManifests(names, flags, command.getOptionValueSource('image') === 'default');
      })
  );
}

/** Notes go to standard error, so that the YAML can be piped. */
async function writeManifests(names: string[], flags: ManifestFlags, imageIsDefault: boolean): Promise<void> {
  refuseUselessFlags(flags);
  const { controllers } = await loadControllers(names);
  // Only the first name counts, so that adding a controller does not make a second install.
  const first = Object.hasOwn(builtins, names[0]!) ? names[0]! : controllers[0]!.name;
  const home = flags.installNamespace ?? `evenkeel-${first}`.slice(0, MAX_NAMESPACE_LENGTH).replace(/-+$/, '');
  const choices = { ...flags, controllers, modules: names, home, namespaces: flags.namespace };
  if (flags.out) await writeChart(flags.out, await chartOf(choices, flags.chartVersion));
  else process.stdout.write(await toYaml(await objectsOf(choices, flags)));

  if (flags.only === 'crds' || flags.only === 'namespace') return;
  const notes = caveatsOf(controllers);
  if (imageIsDefault) notes.push(`The nodes must have the image ${flags.image}. Name another with --image.`);
  for (const note of notes) console.error(`evenkeel: ${note}`);
}

function refuseUselessFlags({ format, out, only, installNamespace, webhookUrl }: ManifestFlags): void {
  if (webhookUrl && only !== 'crds') {
    throw new SetupError('--webhook-url is for gateways that you run yourself. Add --only crds.');
  }
  if (format === 'yaml' && out !== undefined) throw new SetupError('--out is for a chart. Add --format helm.');
  if (format === 'yaml') return;
  if (!out) throw new SetupError('A chart is a folder. Name it with --out.');
  if (only)
    throw new SetupError('--only is for the YAML. To install a chart without its CRDs, set crds.install=false.');
  if (installNamespace) {
    throw new SetupError('--install-namespace is for the YAML. Choose the namespace with "helm install --namespace".');
  }
}

async function objectsOf(
  choices: InstallChoices,
  { only, installNamespace, webhookUrl }: ManifestFlags,
): Promise<object[]> {
  const { controllers, home } = choices;
  const endpoint = webhookUrl ? { url: new URL(webhookUrl).origin } : endpointOf({ home, name: YAML_NAME });
  // Pruning a CRD would delete every object of its kind.
  const crds = crdsOf(controllers, endpoint).map((crd) => ({
    ...crd,
    metadata: { ...crd.metadata, annotations: NEVER_PRUNED },
  }));
  if (only === 'crds') return crds;
  const layout = layoutOf(choices);
  if (only === 'namespace') return [ownNamespace(layout)];
  const engine = [...engineObjects(layout), ...toWire(Object.values(await extraParts(layout)).flat())];
  if (only === 'engine') return engine;
  return [...crds, ...(installNamespace ? [] : [ownNamespace(layout)]), ...engine];
}
