// The Valkey of the `ha` layout: three **members**, each a pod with a Valkey and a Sentinel. None has a disk, so a member
// that starts asks the others which is the primary.
//
// Members know each other by their Services' addresses, which outlast the pods. So a Sentinel can be given all its peers
// at its start, and can promote a replica without ever having seen the primary. Names are looked up only once, because
// a Sentinel that waits for DNS takes itself for stalled, and then does nothing for 30 seconds.
import { Service } from '../../model/resource/builtin.ts';
import { itemsIf } from './deferred.ts';
import { literal, memberServices, OWN_NAME, SENTINEL_GROUP } from './environment.ts';
import { hasValkey, type InstallObject, type Layout, nameOf, objectOf, PORTS, selectorOf } from './layout.ts';
import { type Container, disruptionBudget, spread, statefulSet } from './pods.ts';
import { answers, valkeyContainer, valkeyPod } from './valkey.ts';

/**
 * Sets `members` and `me` to addresses, and defines `find_primary`, which sets `leader` and `epoch`. Each failover raises
 * the epoch, and Sentinels agree on the primary of the highest. In epoch 0, that is the first member.
 */
const FIND_MEMBERS = `set -eu
export REDISCLI_AUTH="$REDIS_PASSWORD"
members=
for name in $MEMBERS; do
  until found=$(getent hosts "$name"); do sleep 1; done
  members="\${members:+$members }\${found%% *}"
  if [ "\${name##*-}" = "\${${OWN_NAME.name}##*-}" ]; then me=\${found%% *}; fi
done
ask() { timeout 1 valkey-cli -h "$@" 2>/dev/null || true; }
find_primary() {
  epoch=0 leader=\${members%% *}
  for member in $members; do
    known=$(ask "$member" -p ${PORTS.sentinel} sentinel master ${SENTINEL_GROUP} | sed -n '/^config-epoch$/{n;p;}')
    [ "\${known:-0}" -gt $epoch ] || continue
    named=$(ask "$member" -p ${PORTS.sentinel} sentinel get-master-addr-by-name ${SENTINEL_GROUP} | head -n 1)
    case " $members " in *" $named "*) epoch=$known leader=$named ;; esac
  done
}
`;

/**
 * A primary that restarts is empty, and its replicas would copy that. So while one of them holds the queue, it gives the
 * Sentinels some seconds to promote that one.
 */
const START_VALKEY = `${FIND_MEMBERS}another_has_data() {
  for member in $members; do
    case $(ask "$member" dbsize) in [1-9]*) return 0 ;; esac
  done
  return 1
}
deadline=$(($(date +%s) + 8))
while find_primary && [ "$leader" = "$me" ] && [ "$(date +%s)" -lt $deadline ] && another_has_data; do sleep 1; done
if [ "$leader" != "$me" ]; then set -- "$@" --replicaof "$leader" ${PORTS.valkey}; fi
rm -f /data/*.rdb
echo "$members" >/data/members
exec valkey-server "$@" --replica-announce-ip "$me"
`;

/**
 * A primary that is silent for 3 seconds is replaced. An election that fails is repeated after twice `failover-timeout`.
 * A Sentinel keeps what it has learnt in its file, which outlasts a restart of the container.
 */
const START_SENTINEL = `${FIND_MEMBERS}if [ "$(cat /sentinel/members 2>/dev/null)" != "$members" ]; then
  find_primary
  password=$(printf %s "$REDIS_PASSWORD" | sed 's/["\\\\]/\\\\&/g')
  {
    printf '%s\\n' "port ${PORTS.sentinel}" "requirepass \\"$password\\"" "sentinel announce-ip $me"
    echo "sentinel monitor ${SENTINEL_GROUP} $leader ${PORTS.valkey} 2"
    printf '%s\\n' "sentinel auth-pass ${SENTINEL_GROUP} \\"$password\\""
    echo "sentinel down-after-milliseconds ${SENTINEL_GROUP} 3000"
    echo "sentinel failover-timeout ${SENTINEL_GROUP} 3000"
    echo "sentinel config-epoch ${SENTINEL_GROUP} $epoch"
    echo "sentinel current-epoch $epoch"
    number=0
    for member in $members; do
      number=$((number + 1))
      id=$(printf %040d $number)
      if [ "$member" = "$me" ]; then echo "sentinel myid $id"
      else echo "sentinel known-sentinel ${SENTINEL_GROUP} $member ${PORTS.sentinel} $id"; fi
      if [ "$member" != "$leader" ]; then echo "sentinel known-replica ${SENTINEL_GROUP} $member ${PORTS.valkey}"; fi
    done
  } >/sentinel/sentinel.conf
  echo "$me" >/sentinel/me
  echo "$members" >/sentinel/members
fi
exec valkey-server /sentinel/sentinel.conf --sentinel
`;

const REPLICATION = {
  masterauth: '$(REDIS_PASSWORD)',
  dir: '/data',
  'repl-diskless-sync-delay': '0',
  // A primary that is cut off from both replicas stops taking writes, so that it cannot go on as a second queue.
  'min-replicas-to-write': '1',
  'min-replicas-max-lag': '3',
};

export function sentinels(layout: Layout): InstallObject[] {
  const services = memberServices(layout);
  return itemsIf(hasValkey(layout, 'ha'), [
    ...services.map((name, index) => memberService(layout, name, index)),
    statefulSet(layout, 'sentinel', services.length, {
      ...valkeyPod(layout),
      ...spread(layout, 'sentinel', layout.values.valkey),
      // The pod's own first process then reaps what the scripts and the probes leave, which a Valkey does not.
      shareProcessNamespace: true,
      containers: containersOf(layout),
      volumes: [
        { name: 'data', emptyDir: {} },
        // The file holds the password.
        { name: 'sentinel', emptyDir: { medium: 'Memory' } },
      ],
    }),
    disruptionBudget(layout, 'sentinel'),
  ]);
}

function containersOf(layout: Layout): Container[] {
  const valkey = valkeyContainer(layout, REPLICATION);
  const env = [...valkey.env!, OWN_NAME, { name: 'MEMBERS', value: memberServices(layout).join(' ') }];
  const script = (text: string): string[] => ['sh', '-c', literal(text), 'sh'];
  return [
    {
      ...valkey,
      command: script(START_VALKEY),
      env,
      // A rollout or a drain goes on to the next member only when this one has the queue.
      readinessProbe: { ...answers(PORTS.valkey, 'role', 'master|connected'), periodSeconds: 5, failureThreshold: 3 },
      livenessProbe: isAlive(PORTS.valkey, '/data'),
      volumeMounts: [{ name: 'data', mountPath: REPLICATION.dir }],
    },
    {
      name: 'sentinel',
      image: valkey.image,
      command: script(START_SENTINEL),
      env,
      ports: [{ name: 'sentinel', containerPort: PORTS.sentinel }],
      resources: layout.values.valkey.sentinelResources,
      // Where a pod cannot reach itself through its Service, the install fails, and not its first failover.
      readinessProbe: {
        ...answers(PORTS.valkey, '-h "$(cat /sentinel/me)" ping'),
        periodSeconds: 5,
        failureThreshold: 3,
      },
      livenessProbe: isAlive(PORTS.sentinel, '/sentinel'),
      volumeMounts: [{ name: 'sentinel', mountPath: '/sentinel' }],
    },
  ];
}

/** It also fails if the Services have been made again, as the server then has the wrong addresses. */
function isAlive(port: number, folder: string): Container['livenessProbe'] {
  const probe = answers(port);
  const lookUp = `found=$(timeout 1 getent hosts "$name") || continue; grep -qwF "\${found%% *}" ${folder}/members || exit 1`;
  const script = `for name in $MEMBERS; do ${lookUp}; done; ${probe.exec!.command!.at(-1)}`;
  return { ...probe, exec: { command: ['sh', '-c', script] } };
}

function memberService(layout: Layout, name: string, index: number): InstallObject {
  const pod = { 'statefulset.kubernetes.io/pod-name': `${nameOf('sentinel', layout)}-${index}` };
  const spec = {
    selector: { ...selectorOf(layout, 'sentinel'), ...pod },
    // A member gets ready only by talking to the others.
    publishNotReadyAddresses: true,
    ports: (['valkey', 'sentinel'] as const).map((port) => ({ name: port, port: PORTS[port], targetPort: port })),
  };
  return objectOf(layout, 'sentinel', Service, { spec }, { name });
}
