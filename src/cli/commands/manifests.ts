import { Command, InvalidArgumentError, Option } from 'commander';
import manifest from '../../../package.json' with { type: 'json' };
import { crdsOf } from '../../engine/manifests/crds.ts';
import { caveatsOf, engineObjects } from '../../engine/manifests/install.ts';
import { endpointOf, layoutOf } from '../../engine/manifests/layout.ts';
import { SetupError } from '../../model/resource/errors.ts';
import { toYaml } from '../../toolkit/yaml.ts';
import { controllersArgument, namespaceOption, parseNamespace, parseObjectName, parserOf } from '../arguments.ts';
import { matching, WEBHOOK_URL } from '../../engine/option-rules.ts';
import { builtins } from '../builtins.ts';
import { loadControllers } from '../load.ts';

const MAX_NAMESPACE_LENGTH = 63;

interface ManifestFlags {
  only?: 'crds' | 'engine';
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
  evenkeel manifests designate --image "$IMAGE" | kubectl apply --server-side -f -
  evenkeel manifests src/controller.ts --image "$IMAGE" --namespace team-a --env LOG_LEVEL=debug
  evenkeel manifests designate --only crds`;

const parseImage = parserOf(matching(String.raw`\w[\w.:/@-]*`, 'Write it as REGISTRY/NAME:TAG.'));

function parseCount(text: string): number {
  if (/^\d{1,4}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Write a whole number from 0 to 9999.');
}

function parseVariable(text: string, earlier: Record<string, string> | undefined): Record<string, string> {
  const [, name, value] = /^([A-Za-z_]\w*)=(.*)$/s.exec(text) ?? [];
  if (name) return { ...earlier, [name]: value! };
  throw new InvalidArgumentError('Write it as NAME=VALUE.');
}

export function manifestsCommand(): Command {
  const command = new Command('manifests');
  return (
    command
      .description('print the YAML that installs these controllers')
      .addArgument(controllersArgument())
      .addOption(new Option('--only <part>', 'print just the CRDs, or all but them').choices(['crds', 'engine']))
      // A name without a registry would be looked up on Docker Hub. Nobody else can publish under `localhost`.
      .option('--image <image>', 'the image that you built', parseImage, `localhost/evenkeel:${manifest.version}`)
      .option(
        '--install-namespace <name>',
        "the install's own namespace, which it creates; default: evenkeel-NAME",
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
        await printManifests(names, flags, command.getOptionValueSource('image') === 'default');
      })
  );
}

/** Notes go to standard error, so that the YAML can be piped. */
async function printManifests(names: string[], flags: ManifestFlags, imageIsDefault: boolean): Promise<void> {
  const { controllers } = await loadControllers(names);
  if (flags.webhookUrl && flags.only !== 'crds') {
    throw new SetupError('--webhook-url is for gateways that you run yourself. Add --only crds.');
  }
  // Only the first name counts, so that adding a controller does not make a second install.
  const first = Object.hasOwn(builtins, names[0]!) ? names[0]! : controllers[0]!.name;
  const home = flags.installNamespace ?? `evenkeel-${first}`.slice(0, MAX_NAMESPACE_LENGTH).replace(/-+$/, '');
  const endpoint = flags.webhookUrl ? { url: new URL(flags.webhookUrl).origin } : endpointOf(home);
  const objects: object[] = flags.only === 'engine' ? [] : crdsOf(controllers, endpoint);
  if (flags.only !== 'crds') {
    const namespaces = flags.namespace?.toSorted();
    objects.push(...engineObjects(layoutOf({ ...flags, controllers, modules: names, home, namespaces })));
    const notes = caveatsOf(controllers);
    if (imageIsDefault) notes.push(`The nodes must have the image ${flags.image}. Name another with --image.`);
    for (const note of notes) console.error(`evenkeel: ${note}`);
  }
  process.stdout.write(await toYaml(objects));
}
