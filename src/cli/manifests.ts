import { Command, InvalidArgumentError, Option } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { controllersArgument, matching, namespaceOption, parseNamespace, parseObjectName } from './arguments.ts';

export interface ManifestFlags {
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
}

const HELP = `
Examples:
  evenkeel manifests designate --image "$IMAGE" | kubectl apply --server-side -f -
  evenkeel manifests src/controller.ts --image "$IMAGE" --namespace team-a --env LOG_LEVEL=debug
  evenkeel manifests designate --only crds`;

const parseImage = matching(String.raw`\w[\w.:/@-]*`, 'Write it as REGISTRY/NAME:TAG.');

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
      .addHelpText('after', HELP)
      .action(async (names: string[], flags: ManifestFlags) => {
        const { printManifests } = await import('./print-manifests.ts');
        await printManifests(names, flags, command.getOptionValueSource('image') === 'default');
      })
  );
}
