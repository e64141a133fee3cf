// Brokers and AWS's stand-ins, all on loopback. The programs come from one conda-forge environment whose `bin` is on PATH.
import { existsSync, writeFileSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { freePort } from '../../apps/cli/src/servers/free-port.ts';
import { startProcess } from './process.ts';
import { temporaryFolder } from './servers.ts';
import { until } from './until.ts';

const PACKAGES = 'rabbitmq-server minio-server moto boto3 flask flask-cors jsonpath-ng python-confluent-kafka pika';

/** Every process that has an AWS client gets these, so that it never asks an instance's metadata address. */
export const AWS_ENV = {
  AWS_EC2_METADATA_DISABLED: 'true',
  AWS_ACCESS_KEY_ID: 'AKIAOFTHETESTS000000',
  AWS_SECRET_ACCESS_KEY: 'the-aws-secret-of-the-tests',
  AWS_REGION: 'us-east-1',
  AWS_DEFAULT_REGION: 'us-east-1',
};

/** The environment's own Python and Erlang must come before the system's. */
function startProgram(name, args, env = {}) {
  const bin = process.env.PATH.split(delimiter).find((folder) =>
    ['rabbitmq-server', 'moto_server'].every((each) => existsSync(join(folder, each))),
  );
  if (!bin) throw new Error(`Install these from conda-forge, and put their bin at the end of PATH: ${PACKAGES}`);
  return startProcess(join(bin, name), args, { env: { PATH: bin + delimiter + process.env.PATH, ...env } });
}

/** Runs Python that has boto3, pika and confluent_kafka. It finds `input` in `given`, and what it leaves in `result` comes back. */
export async function python(code, input = {}) {
  const path = join(temporaryFolder(), 'given.json');
  writeFileSync(path, JSON.stringify(input));
  const script = `import json, sys\ngiven = json.load(open(sys.argv[1]))\nresult = None\n${code}\nprint(json.dumps(result, default=str))`;
  const running = startProgram('python', ['-c', script, path], AWS_ENV);
  if ((await running.exited) !== 0) throw new Error(running.output());
  return JSON.parse(running.stdout());
}

/**
 * RabbitMQ with the user `hookline` on the virtual host `/`. With a `certificate` it has a `tlsUrl` too. `settings` are
 * lines of rabbitmq.conf. After `kill`, `start` brings it back with its data and ports.
 */
export async function startRabbitMq({ certificate = undefined, settings = {} } = {}) {
  const folder = temporaryFolder();
  const [port, tlsPort, epmdPort, nodePort] = await Promise.all([1, 2, 3, 4].map(freePort));
  const password = 'the-rabbit-password';
  const all = {
    'listeners.tcp.1': `127.0.0.1:${port}`,
    'distribution.listener.interface': '127.0.0.1',
    default_user: 'hookline',
    default_pass: password,
    ...(certificate && {
      'listeners.ssl.1': `127.0.0.1:${tlsPort}`,
      'ssl_options.certfile': certificate.path,
      'ssl_options.keyfile': certificate.keyPath,
      'ssl_options.verify': 'verify_none',
    }),
    ...settings,
  };
  const lines = Object.entries(all).map((pair) => `${pair.join(' = ')}\n`);
  writeFileSync(join(folder, 'rabbitmq.conf'), lines.join(''));
  writeFileSync(join(folder, 'plugins'), '[].\n');
  const env = {
    HOME: folder,
    LANG: 'C.UTF-8',
    ERL_EPMD_ADDRESS: '127.0.0.1',
    ERL_EPMD_PORT: String(epmdPort),
    // Erlang would start an epmd that outlives it, and its idle schedulers would spin.
    ERL_FLAGS:
      '-start_epmd false -kernel inet_dist_use_interface {127,0,0,1} +S 2 +sbwt none +sbwtdcpu none +sbwtdio none',
    // With this, the script becomes the server, so a signal reaches it.
    RUNNING_UNDER_SYSTEMD: 'true',
    RABBITMQ_NODENAME: 'rabbit@localhost',
    RABBITMQ_DIST_PORT: String(nodePort),
    RABBITMQ_CONFIG_FILE: join(folder, 'rabbitmq.conf'),
    RABBITMQ_ENABLED_PLUGINS_FILE: join(folder, 'plugins'),
    RABBITMQ_MNESIA_BASE: join(folder, 'data'),
    RABBITMQ_LOG_BASE: folder,
    RABBITMQ_LOGS: '-',
  };
  await startProgram('epmd', ['-d'], env).printed(/epmd running/);
  let running;
  const rabbit = {
    port,
    tlsPort,
    password,
    url: `amqp://hookline:${password}@127.0.0.1:${port}`,
    tlsUrl: certificate && `amqps://hookline:${password}@127.0.0.1:${tlsPort}`,
    output: () => running.output(),
    async start() {
      running = startProgram('rabbitmq-server', [], env);
      await running.printed(/Server startup complete/);
    },
    kill: () => running.stop('SIGKILL'),
  };
  await rabbit.start();
  return rabbit;
}

/**
 * librdkafka's mock cluster, which has neither TLS nor SASL. `call('topic_create', 'name', 4, 1)` runs that
 * `rd_kafka_mock_` function of rdkafka_mock.h on it. Its brokers have the ids 1, 2 and so on.
 */
export async function startKafka(brokerCount = 3) {
  const running = startProgram('python', [resolve('test/support/kafka-mock.py'), String(brokerCount)]);
  const [, list, controlPort] = await running.printed(/brokers (\S+) control (\d+)/);
  const brokers = list.split(',');
  const call = (...words) => fetch(`http://127.0.0.1:${controlPort}`, { method: 'POST', body: JSON.stringify(words) });
  return { brokers, url: `kafka://${brokers[0]}`, call };
}

/** moto, for SQS, EventBridge and STS. It takes any credentials. */
export async function startMoto() {
  const running = startProgram('moto_server', ['--host', '127.0.0.1', '--port', '0'], AWS_ENV);
  const [, url] = await running.printed(/Running on (http:\/\/127\.0\.0\.1:\d+)/);
  return { url };
}

/** MinIO, which checks signatures. Its keys are those of `AWS_ENV`. */
export async function startMinio() {
  const address = `127.0.0.1:${await freePort()}`;
  startProgram('minio', ['server', '--quiet', '--address', address, temporaryFolder()], {
    HOME: temporaryFolder(),
    MINIO_ROOT_USER: AWS_ENV.AWS_ACCESS_KEY_ID,
    MINIO_ROOT_PASSWORD: AWS_ENV.AWS_SECRET_ACCESS_KEY,
    MINIO_SITE_REGION: AWS_ENV.AWS_REGION,
    MINIO_BROWSER: 'off',
    MINIO_UPDATE: 'off',
  });
  const url = `http://${address}`;
  await until(async () => (await fetch(`${url}/minio/health/cluster`).catch(() => undefined))?.ok);
  return { url };
}
